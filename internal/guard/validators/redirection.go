package validators

import (
	"path"
	"strings"

	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/loopback"
)

// Redirection judges the redirection itself. The file that it names is judged like any other that is read or written.
var Redirection = &Validator{
	Name: "redirection",
	Doc: "asks about a redirection that connects to another machine and, under strict, about each one to or " +
		"from a file",
	Check: func(s *Subject) (findings []model.Finding) {
		for _, piece := range s.Pieces {
			switch {
			case !piece.Redirect:
			case piece.Effects[0].Kind == model.Send && !isLocalSocket(piece.Effects[0].Path):
				findings = append(findings,
					risk(piece, "opens a network connection from the shell itself",
						"Use a client that shows what it sends, as in `curl -s http://localhost:3000/`."))
			case s.Profile == model.Strict:
				findings = append(findings, info(piece, "redirects to or from a file"))
			}
		}
		return findings
	},
}

// isLocalSocket reports whether a path is /dev/tcp/HOST/PORT with a host that is this machine.
func isLocalSocket(file string) bool {
	host, isTCP := strings.CutPrefix(path.Dir(file), "/dev/tcp/")
	return isTCP && loopback.Is(host)
}
