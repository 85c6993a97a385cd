package validators

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/model"
)

// downloadTracker follows downloads through a command's pieces, beyond what the taint of a named file tells.
type downloadTracker struct {
	*Subject
	folders  []model.DownloadFolder
	written  map[string]bool
	programs map[string]bool // the names that downloads go by on the PATH
	runs     []*model.Piece  // the pieces that run what has arrived
}

// Downloads is what has been fetched once the command has run, by it or before it.
func (s *Subject) Downloads() model.Downloads {
	a := s.trackDownloads()
	return model.Downloads{}.Join(model.Downloads{
		Files: s.Downloaded, Folders: a.folders, Written: slices.Collect(maps.Keys(a.written)),
	})
}

func (s *Subject) trackDownloads() *downloadTracker {
	a := &downloadTracker{
		Subject: s, folders: slices.Clone(s.Earlier.Folders), written: map[string]bool{}, programs: map[string]bool{},
	}
	for _, file := range s.Earlier.Written {
		a.written[file] = true
	}
	for _, file := range s.Earlier.Files {
		a.install(file)
	}
	for _, filled := range a.folders {
		a.install(filled.Folder)
	}
	for _, piece := range s.Pieces {
		if piece.Remote == "" {
			a.follow(piece)
		}
	}
	a.runs = slices.Compact(a.runs)
	return a
}

func (a *downloadTracker) follow(piece *model.Piece) {
	if len(piece.Argv) > 0 && a.programs[piece.Argv[0].Text] {
		a.runs = append(a.runs, piece)
	}
	builds := false
	for i := range piece.Effects {
		switch effect := &piece.Effects[i]; {
		case effect.Kind == model.Build:
			builds = !model.In("sh bash dash zsh ksh", piece.Program()) // a script's commands speak for themselves
		case effect.Kind == model.Overwrite:
			a.write(effect)
		case effect.Kind == model.Execute && a.isDownloaded(effect.Path):
			a.runs = append(a.runs, piece)
		}
	}
	folder := downloadFolder(piece)
	switch {
	case folder != "":
		a.folders = append(a.folders, model.DownloadFolder{Folder: folder, Had: a.namesIn(folder)})
	case builds && piece.Dir == a.Places.Workspace: // from here on, a new file may be the project's own output
		a.folders = slices.DeleteFunc(a.folders, func(filled model.DownloadFolder) bool {
			return filled.Folder == piece.Dir
		})
	}
}

func (a *downloadTracker) write(effect *model.Effect) {
	switch {
	case slices.Contains(a.Downloaded, effect.Path):
		a.install(effect.Path)
	case effect.Content != nil && effect.Content.File != "" && a.isDownloaded(effect.Content.File):
		a.folders = append(a.folders, model.DownloadFolder{Folder: effect.Path, Had: a.namesIn(effect.Path)})
		a.install(effect.Path)
		delete(a.written, effect.Path)
	default:
		a.written[effect.Path] = true
	}
}

// install takes any folder that is named like bin to be on the PATH.
func (a *downloadTracker) install(file string) {
	if strings.HasSuffix(path.Dir(file), "bin") {
		a.programs[path.Base(file)] = true
	}
}

// namesIn is empty for a folder that cannot be listed, so that all in it counts as new.
func (a *downloadTracker) namesIn(folder string) (names []string) {
	if strings.Contains(folder, model.Hole) {
		return nil
	}
	entries, _ := a.Facts.List(folder)
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	return names
}

// isDownloaded reports whether a file is new in a folder that a download has filled.
func (a *downloadTracker) isDownloaded(file string) bool {
	if a.written[file] || strings.Contains(file, "/node_modules/") || strings.Contains(file, "venv/") {
		return false
	}
	return slices.ContainsFunc(a.folders, func(filled model.DownloadFolder) bool {
		name, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(file, filled.Folder), "/"), "/")
		return model.Within(file, filled.Folder) && (!slices.Contains(filled.Had, name) ||
			strings.Contains(file, model.Hole) || a.Facts.Kind(file) == model.Missing)
	})
}
