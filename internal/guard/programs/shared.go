package programs

import (
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/programs/agents"
	"github.com/interlock/interlock/internal/guard/programs/table"
	"github.com/interlock/interlock/internal/guard/programs/text"
)

// The later stages know programs through this package alone. These are the parts of its families that they share.

// Sprintf is the shell's printf. It reports false where the output is a guess.
func Sprintf(format model.Word, args []model.Word) (model.Word, bool) {
	return text.Sprintf(format, args)
}

// SecretVariable reports whether a variable is named like a credential.
func SecretVariable(name string) bool { return table.SecretVariable(name) }

// GlobNames is the names that a search's globs let through, or nil for all.
func GlobNames(globs []string) []string { return table.GlobNames(globs) }

// PatchEffects lists what a patch in the format of Codex's apply_patch does to each file.
func PatchEffects(patch string) []model.Effect { return agents.PatchEffects(patch) }
