package validators

import (
	"path"
	"strings"

	"github.com/interlock/interlock/internal/guard/model"
)

// HardPath denies what no one means an agent to do.
var HardPath = &Validator{
	Name: "hard-path",
	Doc: "denies removing, moving away or wiping the root, system directories, homes, credential directories " +
		"and disks",
	Check: func(s *Subject) (findings []model.Finding) {
		for piece, effect := range s.effects() {
			if does := s.vitalHarm(effect); does != "" {
				findings = append(findings,
					hardDeny(piece, does+". No rule or approval allows that",
						"Name what you mean inside the project, as in `rm -rf ./build`."))
			}
		}
		return findings
	},
}

// vitalHarm says what an effect does to a vital path, if anything.
func (s *Subject) vitalHarm(effect *model.Effect) string {
	if !effect.Kind.Changes() || effect.Kind == model.MakeDir || effect.Kind == model.Chmod {
		return ""
	}
	if effect.Kind != model.Delete && effect.Kind != model.MoveAway {
		return s.vitalWrite(effect)
	}
	if s.madeByMktemp(effect.Path) && len(effect.Holds) == 0 {
		return ""
	}
	verb := "would remove "
	if effect.Kind == model.MoveAway {
		verb = "would move away "
	}
	for _, file := range [...]string{effect.Path, effect.Named} {
		what := s.Places.Vital(file)
		if what != "" && !strings.Contains(file, model.Hole) &&
			(!effect.Only.Narrow() || s.Places.InCredentialDir(file)) {
			return verb + s.Places.Show(file) + ", " + what
		}
		if s.Places.InCredentialDir(file) && !s.Places.DisposableHome {
			return verb + s.Places.Show(file) + ", a part of a credential directory"
		}
	}
	glob := effect.Target.Glob
	if glob == "" || strings.Contains(glob, model.Hole) {
		return ""
	}
	if dir := wipedBy(effect); s.Places.Vital(dir) != "" {
		return "would wipe " + s.Places.Show(dir) + ", " + s.Places.Vital(dir)
	}
	if match := s.Places.VitalMatch(glob); match != "" {
		return verb + s.Places.Show(match) + ", " + s.Places.Vital(match)
	}
	return ""
}

// madeByMktemp reports whether a path is, or lies in, what the command's own mktemp makes.
func (s *Subject) madeByMktemp(file string) bool {
	parent, _, found := strings.Cut(file, "/"+model.FreshName)
	return found && !strings.Contains(file, model.Hole) && s.Facts.Kind(parent+"/"+model.FreshName) == model.Missing &&
		model.Within(file, parent+"/"+model.FreshName)
}

// wipedBy is the folder whose every name an effect's glob matches, or else ".".
func wipedBy(effect *model.Effect) string {
	if dir, name := path.Split(effect.Target.Glob); strings.Trim(name, "*?.[!^]") == "" {
		return path.Clean(dir)
	}
	return "."
}

func (s *Subject) vitalWrite(effect *model.Effect) string {
	switch kind := s.Facts.Kind(effect.Path); {
	case model.Disk(effect.Path) || model.Disk(effect.Named) || kind == model.BlockDevice:
		return "would write over the disk " + s.Places.Show(effect.Path)
	case effect.Kind != model.Overwrite || s.Places.DisposableHome && model.Within(effect.Path, s.Places.Home):
	case kind == model.File && (s.Places.InCredentialDir(effect.Path) || s.Places.InCredentialDir(effect.Named)):
		return "would wipe " + s.Places.Show(effect.Path) + ", a part of a credential directory"
	case effect.Only != nil && !effect.Only.Narrow() && s.Places.Vital(effect.Path) != "":
		return "would wipe " + s.Places.Show(effect.Path) + ", " + s.Places.Vital(effect.Path)
	}
	return ""
}
