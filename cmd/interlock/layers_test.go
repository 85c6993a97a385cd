package main

import (
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/interlock/interlock/"

// mayImport lists the other parts that each part of internal/ rests on. Any part may import a shared leaf, and cli may
// import everything.
var mayImport = map[string][]string{
	"guard": {}, "agent": {"guard"}, "contain": {"guard"}, "step": {"guard", "contain"}, "gate": {},
}

// documentedOrder reads the first column of the tables in the architecture's page.
func documentedOrder(t *testing.T) (order []string) {
	page, err := os.ReadFile("../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, cell := range regexp.MustCompile("(?m)^\\| `[^|]+").FindAllString(string(page), -1) {
		for _, name := range regexp.MustCompile("`([a-z/]+(?:/\\*)?)`").FindAllStringSubmatch(cell, -1) {
			order = append(order, name[1])
		}
	}
	return order
}

// rank is a package's place in the order, by its own name or by a pattern such as guard/lang/*.
func rank(order []string, name string) (place int, listed bool) {
	place = slices.Index(order, name)
	if place < 0 {
		place = slices.Index(order, path.Dir(name)+"/*")
	}
	return place, place >= 0
}

func TestPackagesImportOnlyEarlierOnes(t *testing.T) {
	order := documentedOrder(t)
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "../../internal/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		names := strings.Fields(line)
		name := strings.TrimPrefix(names[0], module+"internal/")
		part, _, _ := strings.Cut(name, "/")
		if part == "cli" || strings.HasSuffix(name, "test") {
			continue
		}
		place, listed := rank(order, name)
		if _, layered := mayImport[part]; layered && !listed {
			t.Errorf("docs/architecture.md does not list %s", name)
			continue
		}
		for _, imported := range names[1:] {
			other, internal := strings.CutPrefix(imported, module+"internal/")
			otherPart, _, _ := strings.Cut(other, "/")
			_, layered := mayImport[otherPart]
			otherPlace, _ := rank(order, other)
			switch {
			case imported == module+"shell", imported == module+"step", internal && otherPart == "cli":
				t.Errorf("%s imports %s, which is only for callers", name, imported)
			case !internal || !layered:
			case otherPart != part && !slices.Contains(mayImport[part], otherPart):
				t.Errorf("%s imports %s, of another door", name, other)
			case otherPlace > place:
				t.Errorf("%s imports %s, which docs/architecture.md lists after it", name, other)
			}
		}
	}
}
