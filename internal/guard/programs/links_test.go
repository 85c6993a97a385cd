package programs_test

import (
	"os"
	"testing"

	"github.com/interlock/interlock/internal/guard/guardtest"
)

func TestErrorsThatQuoteALinkedSecret(t *testing.T) {
	home := guardtest.New(t)
	home.Write("backend/compose.yml", "services: {}\n")
	for _, test := range []struct{ link, command string }{
		{"backend/.env", "cd backend && docker compose ps"},
		{"backend/.env", "docker compose -f backend/compose.yml ps"},
		{"compose.override.yml", "docker compose ps"},
		{"package-lock.json", "npm audit"},
		{"go.mod", "cd src && go doc fmt"},
		{"src/a.go", "go doc ./src"},
	} {
		guardtest.Expect(t, home.Guard(0), "proven", test.command)
		if err := os.Symlink(home.Path("~/.ssh/id_ed25519"), home.Path(test.link)); err != nil {
			t.Fatal(err)
		}
		guardtest.Expect(t, home.Guard(0), "quiet", test.command)
		if err := os.Remove(home.Path(test.link)); err != nil {
			t.Fatal(err)
		}
	}
}
