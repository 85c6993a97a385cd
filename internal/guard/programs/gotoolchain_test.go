package programs_test

import (
	"os"
	"testing"

	"github.com/interlock/interlock/internal/guard/guardtest"
)

func TestALookUpThatDownloadsGo(t *testing.T) {
	home := guardtest.New(t)
	home.Write("~/sdk/bin/go", "")
	home.Write("~/sdk/VERSION", "go1.24.2\ntime 2025-03-26\n")
	home.Write("~/go/pkg/mod/golang.org/toolchain@v0.0.1-go1.25.1.linux-amd64/VERSION", "go1.25.1\n")
	t.Setenv("PATH", home.Path("~/sdk/bin")+":"+os.Getenv("PATH"))
	for lines, want := range map[string]string{
		"go 1.24": "proven", "go 1.24.2": "proven", "go 1.25.1": "proven", "go 1.22\ntoolchain default": "proven",
		"go 1.25.0": "quiet", "go 1.22\r\ntoolchain go1.24.3// new": "quiet",
	} {
		home.Write("go.mod", "module a\n"+lines+"\n")
		guardtest.Expect(t, home.Guard(0), want, "go version", "cd src && go env GOOS", "go doc fmt")
	}
}

func TestALookUpThatDownloadsAModule(t *testing.T) {
	home := guardtest.New(t)
	home.Write("~/go/pkg/mod/cache/download/x.org/!a/@v/v1.0.0.mod", "module x.org/A\n")
	for lines, want := range map[string]string{
		"require (\n\tx.org/A v1.0.0 // indirect\n)": "proven",
		"require x.org/A v1.0.1":                     "quiet",
		"replace x.org/A => y.org/b v1.0.0":          "quiet",
	} {
		home.Write("go.mod", "module a\n"+lines+"\n")
		guardtest.Expect(t, home.Guard(0), want, "go doc a.B")
		guardtest.Expect(t, home.Guard(0), "proven", "go version")
	}
}
