package decide

import (
	"github.com/interlock/interlock/internal/gate/flow"
	"github.com/interlock/interlock/internal/gate/policy"
)

// callValues are a call's arguments, taken apart for flow rules.
type callValues struct {
	leaves  []policy.Leaf
	guarded []guarded
}

// A guarded is one part of a call that needs an origin.
type guarded struct {
	*policy.Leaf
	part   flow.Part
	beside flow.Beside
}

// values needs no state, so [Screen] calls it first, where no other call waits.
func (c *Call) values() *callValues {
	if c.takenApart != nil {
		return c.takenApart
	}
	leaves := c.Tool.Leaves(c.Args)
	all := make([]guarded, 0, len(leaves))
	for i := range leaves {
		seen := map[flow.Part]bool{}
		for _, part := range leaves[i].Parts() {
			if !seen[part] {
				seen[part] = true
				all = append(all, guarded{Leaf: &leaves[i], part: part})
			}
		}
	}
	for i, g := range all[:min(len(all), maxParts)] {
		if g.part.Match == flow.Exact || g.part.Match == flow.Name {
			all[i].beside = flow.Beside{
				Values: g.others(all), Names: []string{c.Tool.Name, g.Path, g.Label}, Pays: c.Tool.Money(),
			}
		}
	}
	c.takenApart = &callValues{leaves, all}
	return c.takenApart
}

// others lists the whole values of a call's other guarded arguments.
func (g guarded) others(all []guarded) (values []string) {
	const most = 32
	for _, other := range all[:min(len(all), most)] {
		match := other.part.Match
		if other.Field != g.Field && (match == flow.Exact || match == flow.Name || match == flow.Number) {
			values = append(values, other.Text)
		}
	}
	return values
}
