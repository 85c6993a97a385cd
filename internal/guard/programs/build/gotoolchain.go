package build

import (
	"go/version"
	"path"
	"strings"
	"unicode"

	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/programs/table"
)

// doubtsGoDownloads makes even go version a build where the project asks for a newer Go, which go then downloads
// and runs. It does the same for go doc where the project names a module that was never fetched.
func doubtsGoDownloads(c *table.Call) {
	if !model.In("version help env doc", c.Operand(0)) {
		return
	}
	home := c.Machine.Variable("HOME").Text
	for dir := range c.Upwards() {
		for _, name := range [...]string{"/go.mod", "/go.work"} {
			text, _ := c.Content(model.Literal(dir + name))
			if c.Operand(0) == "doc" && namesNewModule(c, text, home+"/go/pkg/mod/cache/download/") {
				c.Add(model.Effect{Kind: model.Build, Why: "downloads the modules that the project names"})
				return
			}
			wanted := wantedGo(text)
			if wanted == "" {
				continue
			}
			installed := installedGo(c)
			if installed != "" && version.Compare(wanted, installed) > 0 &&
				len(c.Matching(home+"/go/pkg/mod/golang.org", "toolchain@v0.0.1-"+wanted+".*")) == 0 {
				c.Add(model.Effect{Kind: model.Build, Why: "downloads and runs the Go that the project asks for"})
				return
			}
		}
	}
}

// namesNewModule reports whether a line of a go.mod or go.work ends in a module and version that the cache lacks.
func namesNewModule(c *table.Call, text, cache string) bool {
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "//")
		fields := strings.Fields(strings.ReplaceAll(line, `"`, " "))
		last := len(fields) - 1
		if last < 1 || fields[last][0] != 'v' || model.In("module retract exclude", fields[0]) {
			continue
		}
		var file strings.Builder
		for _, char := range fields[last-1] + "/@v/" + fields[last] + ".mod" {
			if unicode.IsUpper(char) {
				file.WriteByte('!') // as the cache spells a capital
			}
			file.WriteRune(unicode.ToLower(char))
		}
		if c.Kind(model.Literal(cache+file.String())) != model.File {
			return true
		}
	}
	return false
}

// wantedGo is the newest version in the go and toolchain lines of a go.mod or go.work, or empty.
func wantedGo(text string) (newest string) {
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "//")
		if fields := strings.Fields(line); len(fields) > 1 && model.In("go toolchain", fields[0]) {
			if named := "go" + strings.TrimPrefix(fields[1], "go"); version.Compare(named, newest) > 0 {
				newest = named
			}
		}
	}
	return newest
}

// installedGo is the version of the go on PATH. It is empty for a version manager's stand-in, which is trusted.
func installedGo(c *table.Call) string {
	for dir := range strings.SplitSeq(c.Machine.SearchPath(), ":") {
		if program := model.Literal(c.Machine.Path(model.Literal(dir + "/go"))); c.Kind(program) == model.File {
			text, _ := c.Content(program.With(path.Join(program.Text, "../../VERSION")))
			installed, _, _ := strings.Cut(text, "\n")
			if version.IsValid(installed) {
				return installed
			}
			break
		}
	}
	return ""
}
