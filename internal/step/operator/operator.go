// Package operator reads the settings that a pipeline's author must not
// control: models, approvers, the floor, and context for every step.
package operator

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/facts"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/statedir"
	"github.com/interlock/interlock/internal/step/exception"
	"github.com/interlock/interlock/internal/step/judge"
	"github.com/interlock/interlock/internal/step/knowledge"
	"github.com/interlock/interlock/internal/step/provider"
	"github.com/interlock/interlock/internal/step/verdict"
	"github.com/interlock/interlock/internal/yamlfile"
)

// Version is that of the config's format.
const Version = 1

// FileName is the config's name in the system's and the user's folder.
const FileName = "steps.yaml"

// FileVariable names a config in place of the user's.
const FileVariable = "INTERLOCK_STEP_CONFIG"

type file struct {
	Version         int                         `yaml:"version"`
	Floor           verdict.Level               `yaml:"floor"`
	Context         []knowledge.Ref             `yaml:"context"`
	Models          map[string]provider.Profile `yaml:"models"`
	DefaultModel    string                      `yaml:"default_model"`
	Approvers       []string                    `yaml:"approvers"`
	Exceptions      string                      `yaml:"exceptions"`
	Revoked         []string                    `yaml:"revoked"`
	DisposableHome  bool                        `yaml:"disposable_home"`
	TrustRepository bool                        `yaml:"trust_repository_rules"`
}

// Config is the operator's settings, with the layers put together.
type Config struct {
	Floor           verdict.Level // advisory when there is none
	Context         knowledge.Context
	Exceptions      exception.Store
	DisposableHome  bool
	TrustRepository bool
	KeyVariables    []string // those that hold a model's key, in any layer

	models       map[string]provider.Profile
	defaultModel string
	getenv       func(string) string
}

// Where says where to look.
type Where struct {
	System string   // the administrator's folder
	File   string   // in place of [FileVariable] and the user's file
	Dirs   []string // folders in the repository under test; the first is where the script runs
	Getenv func(string) string
}

// Load reads the system's file and then the user's. Where both exist the second can only tighten.
func Load(where Where) (*Config, error) {
	user := statedir.Find(where.Getenv)
	config := &Config{Floor: verdict.Advisory, getenv: where.Getenv}
	if user.State != "" {
		config.Exceptions.Dir = filepath.Join(user.State, "exceptions")
	}
	var roots []string
	for _, dir := range where.Dirs {
		roots = append(roots, Repository(dir, user.Home))
		config.Exceptions.Also = append(config.Exceptions.Also,
			filepath.Join(cmp.Or(roots[len(roots)-1], Real(dir)), statedir.Project, "exceptions"))
	}
	roots = append(roots, Real(where.Getenv("GITHUB_WORKSPACE")), Real(where.Getenv("CI_PROJECT_DIR")))
	paths := slices.DeleteFunc(
		[]string{in(where.System), cmp.Or(where.File, where.Getenv(FileVariable), in(user.Config))},
		func(path string) bool { return path == "" })
	for i, path := range slices.Compact(paths) {
		at := slices.IndexFunc(roots, func(root string) bool {
			return model.Within(facts.Portable(Real(path)), facts.Portable(root))
		})
		if at >= 0 {
			return nil, fmt.Errorf(
				"%s lies inside the repository under test (%s), so it cannot be the operator's config; "+
					"keep it outside, as in %s",
				path, roots[at], filepath.Join(statedir.SystemConfig, FileName))
		}
		if err := config.add(path, user.Home, i == 0); err != nil {
			return nil, err
		}
	}
	return config, nil
}

// in finds the config in a folder. One that is passed over would leave its floor off, so any spelling counts.
func in(dir string) string {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrPermission) {
		return filepath.Join(dir, FileName) // reading it gives the error
	}
	for _, entry := range entries {
		if model.In("steps.yaml steps.yml", strings.ToLower(entry.Name())) {
			return filepath.Join(dir, entry.Name())
		}
	}
	return ""
}

// Real makes a path absolute and follows its links, as far as it exists. An empty path stays empty.
func Real(path string) string {
	if path == "" {
		return ""
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// Repository is the root of the work tree that holds dir, if there is one. A home that is itself a repository of
// dotfiles is none.
func Repository(dir, home string) string {
	root := new(facts.Machine).Repo(facts.Portable(Real(dir))).Root
	if model.Within(facts.Portable(Real(home)), root) {
		return ""
	}
	return facts.Native(root)
}

func (c *Config) add(path, home string, first bool) error {
	layer := file{Version: Version, Floor: verdict.Advisory}
	place, err := yamlfile.Load(path, &layer)
	if err != nil {
		return err
	}
	if place.Empty() { // as a failed export leaves it, with the floor gone
		return place.Errorf("the file is empty; write `version: 1` if it is meant to set nothing")
	}
	if err := layer.check(place); err != nil {
		return err
	}
	context, err := knowledge.Load(layer.Context, filepath.Dir(path), home)
	if err != nil {
		return place.At("context").Errorf("%v", err)
	}
	for i := range context.Documents {
		context.Documents[i].Operator = first
	}
	c.Floor, c.Context = c.Floor.And(layer.Floor), c.Context.With(context)
	c.Exceptions.Revoked = append(c.Exceptions.Revoked, layer.Revoked...)
	for _, profile := range layer.Models {
		c.KeyVariables = append(c.KeyVariables, profile.KeyEnv)
	}
	if !first {
		if len(layer.Models)+len(layer.Approvers)+len(layer.Exceptions) > 0 || layer.DisposableHome ||
			layer.TrustRepository {
			return place.Errorf(
				"this machine has a system config, so this file can only set floor, context and revoked")
		}
		return nil
	}
	c.models, c.defaultModel, c.Exceptions.Approvers = layer.Models, layer.DefaultModel, layer.Approvers
	c.DisposableHome, c.TrustRepository = layer.DisposableHome, layer.TrustRepository
	// Beside the config, revocations reach every account that it governs, and no variable moves them.
	c.Exceptions.Dir = knowledge.From(filepath.Dir(path), cmp.Or(layer.Exceptions, "exceptions"))
	return nil
}

func (f *file) check(place yamlfile.Place) error {
	if f.Version != Version {
		return place.At("version").Errorf("version %d is not known; this Interlock reads version %d",
			f.Version, Version)
	}
	for _, name := range slices.Sorted(maps.Keys(f.Models)) {
		profile := f.Models[name]
		if key, err := profile.Check(); err != nil {
			return place.At("models", name, key).Errorf("%v", err)
		}
		if len(f.Models) == 1 {
			f.DefaultModel = cmp.Or(f.DefaultModel, name)
		}
	}
	if _, found := f.Models[f.DefaultModel]; !found && (f.DefaultModel != "" || len(f.Models) > 0) {
		return place.At("default_model").Errorf("default_model must name one of the profiles under models")
	}
	for i, key := range f.Approvers {
		if err := exception.CheckApprover(key); err != nil {
			return place.At("approvers", i).Errorf("%v", err)
		}
	}
	for i, id := range f.Revoked {
		if !exception.IsID(id) {
			return place.At("revoked", i).Errorf("%q is no exception's ID, which is 16 lower-case hex digits", id)
		}
	}
	return nil
}

// Model is the profile with this name, or the default one. It is nil when there is none to mean.
func (c *Config) Model(name string) (resolved string, _ judge.Model) {
	name = cmp.Or(name, c.defaultModel)
	profile, found := c.models[name]
	switch {
	case name == "":
		return "", nil
	case !found:
		return name, provider.Unavailable{Why: fmt.Errorf("the operator's config has no profile %q", name)}
	case profile.KeyEnv == "":
		return name, &provider.Client{Profile: profile}
	case c.getenv(profile.KeyEnv) == "":
		return name, provider.Unavailable{
			Why: fmt.Errorf("the variable that key_env names in the profile %q is not set", name),
		}
	}
	return name, &provider.Client{Profile: profile, Key: strings.TrimSpace(c.getenv(profile.KeyEnv))}
}
