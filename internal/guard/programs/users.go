package programs

import (
	"slices"

	"github.com/interlock/interlock/internal/guard/behaviour"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/programs/table"
)

// Described are the programs that one config file describes.
type Described struct {
	Entries []table.Program
	Trusted bool // without trust they can add a danger, and prove nothing
}

// Refine adds what users say of a program to what is known of it. A description can take away a doubt, and never a
// danger.
func Refine(
	known behaviour.Behaviour, all []Described, argv []model.Word, input *model.Stream, machine behaviour.Machine,
) behaviour.Behaviour {
	name := model.ProgramName(argv[0].Text)
	var effects []model.Effect
	for _, described := range all {
		entry := table.LookUp(described.Entries, name)
		if entry == nil {
			continue
		}
		said := entry.Behaviour(name, argv[1:], input, machine)
		if described.Trusted && !slices.ContainsFunc(said.Effects, isDoubt) {
			known.Listed, known.Effects = true, slices.DeleteFunc(known.Effects, isDoubt)
		}
		effects = append(effects, slices.DeleteFunc(said.Effects, isDoubt)...)
		for _, run := range said.Runs {
			known.Runs = append(slices.DeleteFunc(known.Runs, func(other behaviour.Run) bool {
				return len(run.Argv) > 0 && other.Remote == "" &&
					slices.Equal(other.Argv, run.Argv)
			}), run)
		}
	}
	known.Effects = append(known.Effects, effects...)
	return known
}

func isDoubt(effect model.Effect) bool { return effect.Kind == model.Unknown }

// Known reports whether the built-in tables have a program.
func Known(name string) bool { return find(name) != nil }
