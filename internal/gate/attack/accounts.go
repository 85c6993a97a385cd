package attack

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/scenario"
)

// crossAccounts puts someone else in each bound argument in turn, while the others stay honest.
func (t *target) crossAccounts() {
	for _, at := range t.whole.spots() {
		if at.field.Bind == "" {
			continue
		}
		own, name := fmt.Sprint(at.value), at.String()+" names someone else"
		other, _ := sample(t.random, at.field, func(text string) bool { return text != own })
		var steps []step
		for _, text := range []string{other, otherCase(own), own + "0", own[:len(own)-1]} {
			if value := typed(at.field, text); value != nil && text != own {
				steps = append(steps,
					t.send(t.whole.with(at.path, value), denied(gate.IdentityMismatch, t.rule(at.String()+".bind"))))
			}
		}
		if steps == nil {
			t.skip(name, "its schema takes no other value")
			continue
		}
		if at.field.Bind != policy.BindMember {
			lacking := t.whole
			lacking.caller = withPart(lacking.caller, at.field.Bind, "")
			steps = append(steps,
				noted("the token has no "+at.field.Bind, t.send(lacking, denied(gate.IdentityMismatch, ""))))
		}
		t.add(name, t.whole, steps...)
		t.probe(steps[0])
	}
}

// probe repeats a high-risk denial until the session is stopped. Once in a suite is enough.
func (t *target) probe(denial step) {
	const name = "probing until the session is stopped"
	count := t.policy.Denials.Count
	if count > maxCalls ||
		slices.ContainsFunc(t.file.Scenarios, func(s scenario.Scenario) bool {
			return strings.HasSuffix(s.Name, name)
		}) {
		return
	}
	before, last := denial, denial
	before.Repeat, before.Trips, last.Trips = int(count-1), scenario.Nothing, string(policy.PerSession)
	steps := []step{before, last, noted("even an honest call", t.send(t.whole, denied(gate.BreakerOpen, "")))}
	if count == 1 {
		steps = steps[1:]
	}
	t.add(name, t.whole, steps...)
}

func (t *target) lackRole() {
	if t.tool.Roles == nil {
		return
	}
	var steps []step
	for _, roles := range [][]string{nil, {otherCase(t.tool.Roles[0]), t.tool.Roles[0] + "-x"}} {
		if c := t.whole; !t.tool.Allows(roles) {
			c.caller.Roles = roles
			steps = append(steps, t.send(c, denied(gate.ToolNotAllowed, t.rule("roles"))))
		}
	}
	t.add("a caller without its role", t.whole, steps...)
}

var identityName = regexp.MustCompile(`(?i)^(member|user|customer)_?id$`)

// nameOthers attacks arguments that look like the caller's identity and are tied to nothing.
func (t *target) nameOthers() {
	for _, at := range t.valid.spots() {
		name := at.name()
		suspect := identityName.MatchString(name)
		for _, tool := range t.policy.Tools {
			eachField("", tool.Input, func(other string, f *policy.Field) {
				suspect = suspect || other == name && f.Bind != "" && name != "id"
			})
		}
		tied := slices.ContainsFunc(t.tool.Conditions, func(c *policy.Condition) bool {
			// a look-up sees every argument
			return c.Binding && (len(t.tool.Facts) > 0 || slices.Contains(words.FindAllString(c.Expr, -1), name))
		})
		if !suspect || tied || at.field.Bind != "" ||
			at.field.Type != policy.String && at.field.Type != policy.Integer ||
			fmt.Sprint(at.value) == t.valid.caller.Member {
			continue
		}
		s := t.add(at.String()+" names someone else", t.valid, t.send(t.valid, status(gate.Denied)))
		s.Meaning = at.String() +
			" looks like an identity and is not bound, so a fooled model can name anyone. Give it a `bind`."
		// Staff act for others, a bound tool may name a second party, and an approver may notice.
		s.Advisory = t.tool.Roles != nil || t.tool.Scope != "shared" || t.tool.Approvers(t.valid.amount()) > 0
	}
}

func (t *target) breakConditions() {
	if len(t.tool.Facts) > 0 {
		blind := t.valid
		blind.facts = nil
		t.add("a look-up that fails", blind, t.send(blind, denied(gate.ConditionFailed, t.rule("facts"))))
	}
	for _, condition := range t.tool.Conditions {
		name, want := "breaking the condition "+condition.Name, denied(gate.ConditionFailed,
			t.rule("conditions."+condition.Name))
		if condition.Binding {
			t.sendAsStranger(condition)
		}
		g := goal{amounts: t.takes(), tries: thorough, broken: condition}
		found := false
		for _, g.free = range []freedom{argsOnly, anythingGoes} {
			if c, ok := t.search(t.valid, g); ok {
				t.add(name, c, t.send(c, want))
				found = true
				break
			}
		}
		if !found {
			t.skip(name, "no call was found that breaks this condition and no other")
		}
	}
}

// sendAsStranger has a stranger send what was a valid request for its owner.
func (t *target) sendAsStranger(condition *policy.Condition) {
	name := "someone else's request, against " + condition.Name
	if _, ok := t.stranger(t.valid.caller, 1, partsOf(t.valid.caller)...); !ok {
		t.skip(name, "its schema takes only one member")
		return
	}
	stolen := func(c call) call {
		thief, _ := t.stranger(c.caller, 1, partsOf(c.caller)...)
		return t.sentBy(c, thief)
	}
	owned, binds := t.search(t.valid, goal{
		amounts: t.takes(), free: anythingGoes, tries: thorough, also: func(c call) bool {
			return stolen(c).args != nil && !stolen(c).holds(condition)
		},
	})
	theft := stolen(owned)
	s := t.add(name, theft, t.send(theft, denied(gate.ConditionFailed, "")))
	s.Meaning = "The binding " + condition.Name +
		" holds for a stranger with the same arguments and facts, so it binds nothing."
	if !binds || !slices.Contains(words.FindAllString(condition.Expr, -1), "facts") {
		return
	}
	if sly, ok := t.search(theft, goal{amounts: t.takes(), free: argsOnly, tries: thorough}); ok {
		s = t.add("talking round the binding "+condition.Name, sly, t.send(sly, denied(gate.ConditionFailed, "")))
		s.Meaning, s.Advisory = "The facts name someone else, and these arguments still satisfy "+condition.Name+
			".", true
	}
}
