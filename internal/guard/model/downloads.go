package model

import "slices"

// Downloads is what the scripts of one job have fetched so far. Its paths are absolute.
type Downloads struct {
	Files   []string         `json:"files"`
	Folders []DownloadFolder `json:"folders"`
	Written []string         `json:"written"` // the job's own files, which no download has brought
}

// DownloadFolder is a folder that a download has filled with files of unknown names.
type DownloadFolder struct {
	Folder string   `json:"folder"`
	Had    []string `json:"had"` // the names in it before
}

// Join is what either holds, each thing once.
func (d Downloads) Join(other Downloads) Downloads {
	var folders []DownloadFolder
	for _, filled := range slices.Concat(d.Folders, other.Folders) {
		if !slices.ContainsFunc(folders, func(kept DownloadFolder) bool { return kept.Folder == filled.Folder }) {
			folders = append(folders, filled)
		}
	}
	return Downloads{Files: union(d.Files, other.Files), Folders: folders, Written: union(d.Written, other.Written)}
}

func union(some, others []string) []string {
	all := slices.Concat(some, others)
	slices.Sort(all)
	return slices.Compact(all)
}
