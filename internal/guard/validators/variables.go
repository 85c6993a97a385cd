package validators

import (
	"strings"

	"github.com/interlock/interlock/internal/guard/model"
)

// Variables asks about settings that make other programs run chosen code.
var Variables = &Validator{
	Name: "variables",
	Doc: "asks about LD_PRELOAD and its kin, GIT_* settings that name programs, Interlock's own, and a PATH that " +
		"starts in a shared or relative folder",
	Check: func(s *Subject) (findings []model.Finding) {
		for _, piece := range s.Pieces {
			for _, setting := range piece.Env {
				why := s.dangerousSetting(setting)
				if why != "" && piece.Remote == "" && (piece.Via == "" || definite(setting)) {
					findings = append(findings,
						sensitive(risk(piece, "sets "+setting.Name+", which "+why,
							"Run the command without it, naming any program by its path.")))
				}
			}
		}
		return findings
	},
}

// definite leaves out what a project's own scripts set as a matter of course.
func definite(setting model.Assignment) bool {
	return setting.Value.Known() &&
		!model.In(
			"PATH LESSOPEN LESSCLOSE GIT_EXEC_PATH GIT_TEMPLATE_DIR GIT_CONFIG GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM",
			setting.Name)
}

func (s *Subject) dangerousSetting(setting model.Assignment) string {
	const startPrograms = "GIT_EXEC_PATH GIT_TEMPLATE_DIR GIT_CONFIG_PARAMETERS GIT_CONFIG_COUNT " +
		"GIT_EXTERNAL_DIFF GIT_PROXY_COMMAND GIT_ASKPASS GIT_SSH"
	name, value := setting.Name, setting.Value.Text
	first, _, _ := strings.Cut(value, " ")
	switch {
	case value == "" && name != "PATH":
	case model.In("LD_PRELOAD LD_AUDIT DYLD_INSERT_LIBRARIES GCONV_PATH", name):
		return "loads code into every program that runs"
	case model.ShellSettingOf(name, value) == model.RunsCode, model.In("LESSOPEN LESSCLOSE", name):
		return "makes shells run code that the command does not show"
	case model.In(startPrograms, name),
		model.In("GIT_CONFIG GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM", name) && value != "/dev/null",
		name == "GIT_SSH_COMMAND" && (first != "ssh" || strings.Contains(strings.ToLower(value), "command")):
		if !model.In("true false echo /bin/true /bin/false", value) {
			return "can make git run another program"
		}
	case strings.HasPrefix(name, "INTERLOCK_") && !strings.HasPrefix(name, "INTERLOCK_KEY"):
		return "changes how Interlock checks commands"
	case name == "PATH":
		dir, _, _ := strings.Cut(value, ":")
		if dir == "" || dir == "." || s.Places.Zone(dir) == model.Temporary {
			return "lets a file in a shared or current folder stand in for any program"
		}
	}
	return ""
}
