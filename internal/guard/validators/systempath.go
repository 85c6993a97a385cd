package validators

import (
	"path"
	"strings"

	"github.com/interlock/interlock/internal/guard/model"
)

// SystemPath asks before a change to the machine itself.
var SystemPath = &Validator{
	Name: "system-path",
	Doc: "asks before changing anything under a system directory, and before changing modes across a tree outside " +
		"the workspace",
	Check: func(s *Subject) (findings []model.Finding) {
		const safer = "Work inside the project or a temporary folder."
		for piece, effect := range s.effects() {
			below, rooted := strings.CutPrefix(effect.Target.Text, model.Hole+"/")
			if rooted &&
				strings.Trim(below, "*") == "" && piece.Via == "" &&
				(effect.Kind == model.Chmod && effect.Recursive || effect.Kind == model.MoveAway && below != "") {
				findings = append(findings,
					risk(piece, "could reach all of /, since the start of its path is not known and may be empty",
						"Write the path out."))
			}
			if !effect.Kind.Changes() || effect.Kind == model.MakeDir || model.Sink(effect.Path) ||
				terminal(effect.Path) || strings.HasPrefix(effect.Path, model.Hole) {
				continue
			}
			switch zone := s.Places.Zone(effect.Path); {
			case zone == model.System &&
				(piece.Remote == "" || effect.Kind == model.Delete && !deployedOutput(effect.Path)):
				findings = append(findings,
					risk(piece, "would change the system path "+s.Places.Show(effect.Path), safer))
			case effect.Kind == model.Chmod &&
				(effect.Recursive && zone == model.Outside && piece.Remote == "" && !s.InWorkspace(effect.Path) ||
					s.Places.Vital(effect.Path) != ""):
				findings = append(findings,
					risk(piece, "would change who may use "+s.Places.Show(effect.Path)+" and what is in it", safer))
			}
		}
		return findings
	},
}

// deployedOutput reports whether a path on a server is an application's build output or dependencies.
func deployedOutput(file string) bool {
	name := path.Base(file)
	top, _, _ := strings.Cut(strings.TrimPrefix(file, "/"), "/")
	return model.Cache(name) || model.Output(name) && model.In("srv opt var run", top)
}

func terminal(file string) bool {
	return file == "/dev/tty" || strings.HasPrefix(file, "/dev/fd/") || strings.HasPrefix(file, "/proc/self/fd")
}
