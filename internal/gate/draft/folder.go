package draft

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pb33f/libopenapi/index"
)

const maxFileBytes = 64 << 20

// A folder holds a description and the files that it may refer to. It keeps libopenapi's loader, which would open any
// path, to regular files inside it.
type folder struct {
	*index.LocalFS
	root *os.Root
	main string // the description's name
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

func (f *folder) readMain() ([]byte, error) {
	if err := f.check(f.main); err != nil {
		return nil, err
	}
	return f.root.ReadFile(f.main)
}

// serve lets the rolodex load files from here, as references ask for them.
func (f *folder) serve(rolodex *index.Rolodex, config *index.SpecIndexConfig) (err error) {
	config.AllowFileLookup = true
	config.BasePath = f.root.Name()
	config.SpecFilePath = filepath.Join(f.root.Name(), f.main)
	f.LocalFS, err = index.NewLocalFSWithConfig(&index.LocalFSConfig{
		BaseDirectory: f.root.Name(), IndexConfig: config, Logger: config.Logger,
	})
	if err != nil {
		return err
	}
	rolodex.AddLocalFS(f.root.Name(), f)
	return nil
}

// OpenWithContext is how the rolodex opens a file.
func (f *folder) OpenWithContext(ctx context.Context, name string) (fs.File, error) {
	if err := f.check(name); err != nil {
		return nil, err
	}
	return f.LocalFS.OpenWithContext(ctx, filepath.Join(f.root.Name(), name))
}

func (f *folder) Open(name string) (fs.File, error) {
	return f.OpenWithContext(context.Background(), name)
}
