package rules

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/programs"
	"github.com/interlock/interlock/internal/guard/programs/described"
	"github.com/interlock/interlock/internal/guard/programs/table"
	"github.com/interlock/interlock/internal/statedir"
	"github.com/interlock/interlock/internal/yamlfile"
)

// FileName is the config's name in each layer's folder.
const FileName = "config.yaml"

// Version is that of the config format.
const Version = 1

const mostCheckpointGiB = 200

// File is one config file.
type File struct {
	Version        int           `yaml:"version"`
	Profile        model.Profile `yaml:"profile"`
	Rules          []Rule        `yaml:"rules"`
	ProtectedPaths []string      `yaml:"protected_paths"`
	SecretPaths    []string      `yaml:"secret_paths"`
	ReadablePaths  []string      `yaml:"readable_paths"`
	Targets        Targets       `yaml:",inline"`
	Forbid         []Loosening   `yaml:"forbid"`
	Forwarding     `yaml:",inline"`

	CheckpointGiB int64 `yaml:"checkpoint_limit_gib"`

	Protections []model.Protection  `yaml:"-"`       // Targets, once checked
	Contain     map[string]Openings `yaml:"contain"` // the profiles of `interlock contain`

	Programs map[string]described.Program `yaml:"programs"`
	entries  []table.Program              // Programs, once checked
}

// Layer is a config file that was found.
type Layer struct {
	Name string // system, user or project
	Path string
	Text string // as it was read
	// Trusted is false for a project's file until the user trusts that very text. Its allow rules, its readable
	// paths and a laxer profile are then left out.
	Trusted bool
	// NoWildcards is set when an earlier layer forbids them. Its descriptions of programs then approve nothing.
	NoWildcards bool
	File
}

// Config is the layers put together.
type Config struct {
	Layers    []Layer
	Profile   model.Profile
	Rules     []Rule
	Protected []string // patterns for model.MatchPath
	Secrets   []string
	Readable  []string
	Targets   []model.Protection
	Programs  []programs.Described
	Ignored   []Rule // allow rules with a wildcard, which an earlier layer forbids
	Gate      *Gate  // nil until the person or the administrator has accepted one

	CheckpointLimit int64 // in bytes; zero if no layer sets one
}

// Where says where to find the layers. An empty folder has none.
type Where struct {
	System    string // the folder of the administrator's file
	User      statedir.Dirs
	Project   string // the project's root, in the system's own spelling
	Home      string // as the guard spells paths
	Workspace string
}

// Load reads the layers. A profile that is not zero stands in for the user's.
func Load(where Where, profile model.Profile) (*Config, error) {
	project := ""
	if where.Project != "" {
		project = filepath.Join(where.Project, statedir.Project)
	}
	config := &Config{}
	var floor model.Profile
	for _, place := range [...]struct{ name, dir string }{
		{"system", where.System}, {"user", where.User.Config}, {"project", project},
	} {
		layer, err := readLayer(place.dir, where.Home)
		if err != nil {
			return nil, err
		}
		if layer == nil {
			continue
		}
		if place.name == "project" && layer.Forwarding != (Forwarding{}) {
			return nil, &yamlfile.Error{
				File: layer.Path, Cause: "a project cannot set notify, gate or otlp; move that to your own config",
			}
		}
		if place.name == "project" && layer.CheckpointGiB != 0 {
			return nil, &yamlfile.Error{
				File: layer.Path, Cause: "a project cannot set checkpoint_limit_gib; move that to your own config",
			}
		}
		layer.Name = place.name
		layer.Trusted = place.name != "project" || trusted(where.User, layer)
		switch {
		case place.name == "system", !layer.Trusted:
			floor = max(floor, layer.Profile)
		case layer.Profile != 0:
			config.Profile = layer.Profile
		}
		config.add(layer, where)
	}
	switch {
	case profile != 0:
		config.Profile = profile
	case config.Profile == 0 && len(config.Layers) > 0 && config.Layers[0].Name == "system" &&
		config.Layers[0].Profile != 0:
		config.Profile = config.Layers[0].Profile
	case config.Profile == 0:
		config.Profile = model.Balanced
	}
	config.Profile = max(config.Profile, floor)
	return config, nil
}

func (c *Config) add(layer *Layer, where Where) {
	layer.NoWildcards = c.ForbiddenBy(WildcardAllows) != ""
	c.Layers = append(c.Layers, *layer)
	c.addForwarding(layer, where.User)
	c.CheckpointLimit = cmp.Or(layer.CheckpointGiB<<30, c.CheckpointLimit)
	if len(layer.entries) > 0 {
		// A description approves any operands, so it is a wildcard too.
		mayApprove := layer.Trusted && !layer.NoWildcards
		c.Programs = append(c.Programs, programs.Described{Entries: layer.entries, Trusted: mayApprove})
	}
	for _, rule := range layer.Rules {
		rule.System = layer.Name == "system"
		switch {
		case layer.Ignores(&rule):
			c.Ignored = append(c.Ignored, rule)
		case layer.Trusted || rule.Verdict != model.Allow:
			c.Rules = append(c.Rules, rule)
		}
	}
	for _, protection := range layer.Protections {
		protection.System = layer.Name == "system"
		c.Targets = append(c.Targets, protection)
	}
	for _, pattern := range layer.ProtectedPaths {
		c.Protected = append(c.Protected, anchor(pattern, where))
	}
	for _, pattern := range layer.SecretPaths {
		c.Secrets = append(c.Secrets, anchor(pattern, where))
	}
	for _, pattern := range layer.ReadablePaths {
		if layer.Trusted {
			c.Readable = append(c.Readable, anchor(pattern, where))
		}
	}
}

// anchor makes a path pattern absolute. As in .gitignore, a bare name matches at any depth of the workspace.
func anchor(pattern string, where Where) string {
	literal := model.LiteralPattern
	pattern = strings.TrimSpace(pattern)
	for _, home := range [...]string{"~", "$HOME", "${HOME}"} {
		if model.Within(pattern, home) {
			return path.Join(literal(where.Home), pattern[len(home):])
		}
	}
	switch {
	case strings.HasPrefix(pattern, "/"):
		return path.Clean(pattern)
	case !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") && pattern != ".":
		return path.Join(literal(where.Workspace), "**", pattern)
	}
	return path.Join(literal(where.Workspace), pattern)
}

func readLayer(dir, home string) (*Layer, error) {
	if dir == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	// A file that is silently passed over would leave its deny rules off.
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return !model.In("config.yaml config.yml", strings.ToLower(e.Name()))
	})
	switch {
	case len(entries) == 0:
		return nil, nil
	case len(entries) > 1:
		return nil, &yamlfile.Error{
			File: dir, Cause: "holds both " + entries[0].Name() + " and " + entries[1].Name() + "; keep one",
		}
	}
	file := filepath.Join(dir, entries[0].Name())
	data, err := yamlfile.Read(file)
	if err != nil {
		return nil, err
	}
	layer := &Layer{Path: file, Text: string(data)}
	layer.File, err = Parse(file, data, home)
	return layer, err
}

// Parse reads and checks one config file.
func Parse(name string, data []byte, home string) (File, error) {
	file := File{Version: Version}
	place, err := yamlfile.Parse(name, data, &file)
	if err != nil {
		return File{}, err
	}
	if file.Version != Version {
		return File{}, place.At("version").Errorf("version %d is not known; this Interlock reads version %d",
			file.Version, Version)
	}
	if file.CheckpointGiB < 0 || file.CheckpointGiB > mostCheckpointGiB {
		return File{}, place.At("checkpoint_limit_gib").Errorf("checkpoint_limit_gib must be from 1 to %d",
			mostCheckpointGiB)
	}
	for key, patterns := range map[string][]string{
		"protected_paths": file.ProtectedPaths, "secret_paths": file.SecretPaths, "readable_paths": file.ReadablePaths,
	} {
		for i, pattern := range patterns {
			if strings.TrimSpace(pattern) == "" || !doublestar.ValidatePattern(pattern) ||
				strings.Contains(pattern, `\`) {
				return File{}, place.At(key, i).Errorf(
					"%q is no path pattern; use forward slashes, and close each [ and {", pattern)
			}
		}
	}
	if err := file.compile(place, home); err != nil {
		return File{}, err
	}
	file.Protections, err = file.Targets.Compile(place)
	if err != nil {
		return File{}, err
	}
	file.entries, err = described.Entries(file.Programs, place.At("programs"))
	if err != nil {
		return File{}, err
	}
	return file, Compile(file.Rules, place.At("rules"), home)
}
