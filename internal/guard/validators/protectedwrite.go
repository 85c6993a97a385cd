package validators

import (
	"github.com/interlock/interlock/internal/guard/model"
)

// ProtectedWrite asks before a change to what runs later.
var ProtectedWrite = &Validator{
	Name: "protected-write",
	Doc: "asks before changing start-up files, credential stores, git hooks and config, agents' settings and a " +
		"project's Interlock config",
	Check: func(s *Subject) (findings []model.Finding) {
		for piece, effect := range s.effects() {
			if !effect.Kind.Changes() && effect.Kind != model.DiscardEdits || effect.Kind == model.MakeDir {
				continue
			}
			if file, what := s.guardedBy(effect); what != "" {
				findings = append(findings,
					sensitive(risk(piece, "would change "+s.Places.Show(file)+", "+what,
						"Show the person the change, and let them make it.")))
			}
		}
		return findings
	},
}

func (s *Subject) guardedBy(effect *model.Effect) (file, what string) {
	if s.Places.Zone(effect.Path) == model.Temporary && s.Places.Zone(effect.Named) == model.Temporary {
		return "", ""
	}
	for _, file := range [...]string{effect.Named, effect.Path} {
		if what := s.Places.Guarded(file); what != "" {
			return file, what
		}
		if model.HoldsSettings(file) && effect.Kind != model.Chmod && !effect.Only.Narrow() &&
			(effect.Kind == model.Overwrite || effect.Kind == model.DiscardEdits ||
				s.Facts.Kind(file) != model.Missing) {
			return file, "which holds an agent's settings"
		}
	}
	if effect.Kind != model.Overwrite || !effect.Recursive || effect.Content == nil {
		return "", ""
	}
	// A copied tree brings its dotfiles along.
	entries, _ := s.Facts.List(effect.Content.File) // what cannot be listed cannot be copied
	for _, entry := range entries {
		file := effect.Path + "/" + entry.Name
		what := s.Places.Guarded(file)
		if what != "" && (effect.Path == s.Places.Home || effect.Path == s.Places.Workspace) {
			return file, what
		}
	}
	return "", ""
}
