package validators

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/model"
)

// DownloadRun asks before code from the network runs unread.
var DownloadRun = &Validator{
	Name: "download-run",
	Doc:  "asks when what a command downloads is run by the same command",
	Check: func(s *Subject) (findings []model.Finding) {
		const does, safer = "runs code that was just downloaded, unread", "Save it with `curl -fsSL -o install.sh " +
			"https://example.com/install.sh`, read it, and run it in a later command."
		for piece, effect := range s.effects() {
			if (effect.Kind == model.Computed || effect.Kind == model.Execute) &&
				effect.Target.Origin&model.FromNetwork != 0 {
				findings = append(findings, risk(piece, does, safer))
			}
		}
		for _, piece := range s.Pieces {
			if computedName(piece) && piece.Argv[0].Origin&model.FromNetwork != 0 {
				findings = append(findings, risk(piece, does, safer))
			}
		}
		if s.NoDownloads {
			for _, piece := range s.trackDownloads().runs {
				findings = append(findings, risk(piece, "runs a file that a download has brought", safer))
			}
		}
		return findings
	},
}

// downloadFolder is where a piece puts downloaded files that it does not name, if it does.
func downloadFolder(piece *model.Piece) string {
	has := func(text string) bool {
		return slices.ContainsFunc(piece.Argv, func(word model.Word) bool { return word.Text == text })
	}
	program, folder := piece.Program(), ""
	switch {
	case model.In("tar gtar bsdtar unzip 7z 7za 7zz", program) && readsDownload(piece),
		model.In("aria2c axel", program), model.In("gh glab", program) && has("download"):
		folder = folderOption(piece.Argv)
	case program == "git" && has("clone"):
		folder = piece.Argv[len(piece.Argv)-1].Text
		if strings.Contains(folder, ":") {
			folder = strings.TrimSuffix(path.Base(folder), ".git")
		}
	default:
		return ""
	}
	if path.IsAbs(folder) || strings.HasPrefix(folder, model.Hole) {
		return path.Clean(folder)
	}
	return path.Join(piece.Dir, folder)
}

func readsDownload(piece *model.Piece) bool {
	return piece.Input&model.FromNetwork != 0 || slices.ContainsFunc(piece.Effects, func(effect model.Effect) bool {
		return effect.Kind == model.Read && effect.Target.Origin&model.FromNetwork != 0
	})
}

func folderOption(argv []model.Word) string {
	for i, word := range argv {
		name, value, attached := strings.Cut(word.Text, "=")
		switch {
		case !model.In("-C -d -D --dir --directory", name):
		case attached:
			return value
		case i+1 < len(argv):
			return argv[i+1].Text
		}
	}
	return "."
}
