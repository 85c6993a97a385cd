package setup

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/interlock/interlock/internal/guard/model"
)

func geminiSwitches(m Machine, agent *Agent, entries []installed) []Finding {
	system := m.managed(agent)[0]
	files := slices.Concat([]string{system}, m.files(agent, Project), m.files(agent, User))
	findings := append(strictJSON(entries, false, true), switchedOff("/hooksConfig/enabled", false, files...)...)
	findings = append(findings, needsRoot(agent, entries)...)
	for _, file := range files {
		disabled, _ := setting[[]string]("/hooksConfig/disabled", file)
		if slices.ContainsFunc(entries, func(entry installed) bool {
			return slices.Contains(disabled, cmp.Or(entry.Name, entry.Command))
		}) {
			findings = append(findings,
				finding(Problem, "%s: hooksConfig.disabled lists the hook, so it does not run", file))
		}
	}
	checks, from := setting[bool]("/security/folderTrust/enabled", system, m.files(agent, User)[0])
	if (checks || from == "") && m.Getenv("GEMINI_CLI_TRUST_WORKSPACE") != "true" {
		switch m.geminiTrust(agent) {
		case "":
			findings = append(findings,
				finding(Note,
					"Gemini CLI will ask whether to trust %s, and runs no hook in a folder that it does not trust",
					m.Project))
		case "DO_NOT_TRUST":
			findings = append(findings,
				finding(Problem, "Gemini CLI does not trust %s, so it runs no hook there; /permissions changes that",
					m.Project))
		}
	}
	sandboxed, _ := setting[any]("/tools/sandbox", files...)
	byVariable := m.Getenv("GEMINI_SANDBOX")
	return append(findings,
		m.sandbox(
			byVariable == "" && sandboxed != nil && sandboxed != false ||
				byVariable != "" && !model.In("0 false", byVariable),
			"tools.sandbox turns it on")...)
}

// geminiTrust is the level of the longest of the user's rules that covers the project, if one does.
func (m Machine) geminiTrust(agent *Agent) string {
	levels, _ := setting[map[string]string]("",
		cmp.Or(m.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), filepath.Join(m.folder(agent), "trustedFolders.json")))
	trust, longest := "", 0
	for named, level := range levels {
		folder := named
		if level == "TRUST_PARENT" {
			folder = filepath.Dir(named)
		}
		if len(named) > longest && model.Within(filepath.ToSlash(m.Project), filepath.ToSlash(folder)) {
			trust, longest = level, len(named)
		}
	}
	return trust
}
