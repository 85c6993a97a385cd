package draft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pb33f/go-yaml"
	"github.com/pb33f/libopenapi/index"
)

const maxFileBytes = 64 << 20

// A folder holds a description and the files that it may refer to. It keeps libopenapi's loader, which would open any
// path, to regular files inside it.
type folder struct {
	*index.LocalFS
	root *os.Root
	main string // the description's path inside it
	// checked holds, by full path, why a file that a reference names cannot be read, or nil.
	checked sync.Map
}

// openFolder opens the folder around a description: its own, or a wider one.
func openFolder(file, wider string) (*folder, error) {
	file, err := realPath(file)
	if err != nil {
		return nil, err
	}
	top, err := realPath(cmp.Or(wider, filepath.Dir(file)))
	if err != nil {
		return nil, err
	}
	main, err := filepath.Rel(top, file)
	if err != nil || !filepath.IsLocal(main) {
		return nil, fmt.Errorf("it is not inside %s", wider)
	}
	root, err := os.OpenRoot(top)
	return &folder{root: root, main: main}, err
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// check refuses a file that lies outside, even by a link, or that could hang or swamp the reader.
func (f *folder) check(name string) error {
	info, err := f.root.Stat(name)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return fmt.Errorf("%s is not a file of at most %d MiB", name, maxFileBytes>>20)
	}
	return nil
}

func (f *folder) read(name string) ([]byte, error) {
	if err := f.check(name); err != nil {
		return nil, err
	}
	return f.root.ReadFile(name)
}

// serve lets the rolodex load files from here, as references ask for them.
func (f *folder) serve(rolodex *index.Rolodex, config *index.SpecIndexConfig) (err error) {
	if f.looksLikeFragment() {
		return nil
	}
	config.AllowFileLookup = true
	config.SpecFilePath = filepath.Join(f.root.Name(), f.main)
	config.BasePath = filepath.Dir(config.SpecFilePath)
	f.LocalFS, err = index.NewLocalFSWithConfig(&index.LocalFSConfig{
		BaseDirectory: f.root.Name(), IndexConfig: config, Logger: config.Logger,
	})
	if err != nil {
		return err
	}
	rolodex.AddLocalFS(f.root.Name(), f)
	return nil
}

// looksLikeFragment reports a path, such as C#/api.yaml, that libopenapi would split in the middle.
func (f *folder) looksLikeFragment() bool {
	return strings.Contains(filepath.ToSlash(filepath.Join(f.root.Name(), f.main)), "#/")
}

// whyUnread explains a reference that leads nowhere, given in full.
func (f *folder) whyUnread(reference string) string {
	file, _, _ := strings.Cut(reference, "#/")
	inside, _ := filepath.Rel(f.root.Name(), file)
	failure, _ := f.checked.Load(file)
	switch {
	case file == "":
	case strings.Contains(file, "://"):
		return "is an address, and nothing is fetched"
	case f.looksLikeFragment():
		return "cannot be followed from a folder whose name ends in #"
	case strings.HasPrefix(file, "http"):
		return "is taken for an address: put ./ before it"
	case filepath.IsAbs(file) && !filepath.IsLocal(inside):
		return "leaves the description's folder: name a wider one with --ref-root"
	case failure != nil:
		return fmt.Sprint("cannot be read: ", failure)
	}
	return leadsNowhere
}

// OpenWithContext is how the rolodex opens a file.
func (f *folder) OpenWithContext(ctx context.Context, name string) (fs.File, error) {
	written := filepath.Join(f.root.Name(), name)
	// A reference is a URL, which has %20 for a space.
	if unescaped, err := url.PathUnescape(name); err == nil && f.check(name) != nil {
		name = unescaped
	}
	failure, known := f.checked.Load(written)
	if !known {
		failure = f.checkContent(name)
		f.checked.Store(written, failure)
	}
	if err, failed := failure.(error); failed {
		return nil, err
	}
	return f.LocalFS.OpenWithContext(ctx, filepath.Join(f.root.Name(), name))
}

// checkContent finds what the loader would pass over in silence.
func (f *folder) checkContent(name string) error {
	if !slices.Contains([]string{".json", ".yaml", ".yml"}, filepath.Ext(name)) {
		return errors.New("its name does not end in .json, .yaml or .yml")
	}
	data, err := f.read(name)
	if err != nil {
		return err
	}
	return yaml.Unmarshal(data, &yaml.Node{})
}

func (f *folder) Open(name string) (fs.File, error) {
	return f.OpenWithContext(context.Background(), name)
}
