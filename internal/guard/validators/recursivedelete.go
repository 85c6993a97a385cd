package validators

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/model"
)

// RecursiveDelete asks before a tree or a sweep of files takes irreplaceable work with it.
var RecursiveDelete = &Validator{
	Name: "recursive-delete",
	Doc: "asks when a recursive or wildcard delete would lose files that have no other copy, or is rooted in an " +
		"unknown or on another machine",
	Check: func(s *Subject) (findings []model.Finding) {
		for piece, effect := range s.effects() {
			if effect.Kind != model.Delete || piece.Remote == "" && !s.sweeping(effect) || s.vitalHarm(effect) != "" {
				continue
			}
			if finding, found := s.judgeSweep(piece, effect); found {
				findings = append(findings, finding)
			}
		}
		return findings
	},
}

const writeItOut model.Advice = "Write the path out, as in `rm -rf ./build`."

func nameTheFiles(lost []model.Loss) model.Advice {
	if anyIgnored(lost) {
		return "Move what matters elsewhere first, or name only what can be rebuilt, as in `rm -rf node_modules dist`."
	}
	return "Commit the work first, or name only what can be rebuilt, as in `rm -rf node_modules dist`."
}

func (s *Subject) judgeSweep(piece *model.Piece, effect *model.Effect) (model.Finding, bool) {
	known, _, unknown := strings.Cut(effect.Path, model.Hole)
	name := path.Base(effect.Path)
	switch {
	case piece.Remote != "":
		disposable := s.Places.Zone(known) == model.Temporary || model.Cache(name) || model.Output(name) ||
			effect.Only.Narrow() &&
				!slices.ContainsFunc(effect.Only.Names, func(name string) bool {
					return !model.Cache(name) && !model.Output(name)
				})
		sweeps := effect.Recursive || effect.Target.Glob != "" || model.Database(name)
		return risk(piece, "would delete "+effect.Target.String()+", and Interlock cannot see what is in it",
			"List it first."), sweeps && !disposable
	case unknown && piece.Via != "":
		return model.Finding{}, false
	case unknown && known == "":
		return risk(piece, "deletes from a path that is not known, and may be anything or empty", writeItOut), true
	case unknown:
		// The unknown part may be anything, so all that starts like it is at stake.
		dir, start := path.Split(known)
		above := path.Clean(dir)
		if above == "/" ||
			start == "" && effect.Recursive && (s.Places.TempRoot(above) || s.Places.Vital(above) != "") {
			return risk(piece,
				"could reach all of "+s.Places.Show(above)+", since a part of its path is not known and may be empty",
				writeItOut), true
		}
		widened := *effect
		widened.Path, widened.Only = path.Clean(dir), &model.Selection{Names: []string{start + "*"}, MaxDepth: 1}
		effect = &widened
	case s.Places.TempRoot(effect.Path) && effect.Only == nil, s.Places.TempRoot(wipedBy(effect)):
		return risk(piece, "would wipe the temporary folder that every program shares",
			"Remove your own folder in it, as in `rm -rf /tmp/my-build`."), true
	case effect.Only != nil && effect.Only.FollowsLinks && !effect.Only.OnlyEmpty && piece.Via == "":
		return risk(piece, "follows links as it deletes, so it can reach beyond "+s.Places.Show(effect.Path),
			"Leave out -L."), true
	case !effect.Recursive && s.Facts.Kind(effect.Path) == model.Dir:
		return model.Finding{}, false
	}
	return s.judgeLoss(piece, effect, "delete", nameTheFiles)
}
