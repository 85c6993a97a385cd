package runner

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/interlock/interlock/internal/guard/model"
)

// downloadsFile is where the steps of a GitHub job, each a process of its own, keep what they have fetched. The runner
// empties the folder after each job. Elsewhere there is no such file.
func (e Environment) downloadsFile() string {
	if !e.OnGitHub() || e["RUNNER_TEMP"] == "" {
		return ""
	}
	return filepath.Join(e["RUNNER_TEMP"], "interlock-downloads.json")
}

func loadDownloads(file string) (downloads model.Downloads, err error) {
	if file == "" {
		return downloads, nil
	}
	data, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(data, &downloads)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return downloads, fmt.Errorf("the list of this job's downloads, %s, cannot be read: %w", file, err)
	}
	return downloads, nil
}

func saveDownloads(file string, downloads model.Downloads) error {
	if file == "" || len(downloads.Files)+len(downloads.Folders) == 0 && !exists(file) {
		return nil
	}
	data, err := json.Marshal(downloads)
	if err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o644)
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}
