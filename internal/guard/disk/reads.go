package disk

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/redact"
)

// This file finds the secrets that a read would open, by name or by content, at any depth.

// maxReadEntries is how many folder entries are looked through for one recursive read.
const maxReadEntries = 100_000

// manyEntries is where asking git what it ignores becomes quicker than looking.
const manyEntries = 2_000

// CheckRead notes the secret that a read would give away. It says why the read cannot be proven, if it cannot.
func (d *Disk) CheckRead(effect *model.Effect) string {
	const harmlessDevices = "/dev/null /dev/stdin /dev/zero /dev/urandom /dev/random"
	switch {
	case effect.Kind != model.Read:
		return ""
	case effect.Only != nil && effect.Only.OnlyUntracked && !strings.Contains(effect.Path, model.Hole):
		effect.Secret = false // one that git has already is not given away by adding it again
		return d.checkTree(effect)
	case effect.Secret:
		return ""
	case strings.Contains(effect.Path, model.Hole) || effect.Target.Origin&model.Guessed != 0:
		return "reads " + effect.Target.String() + ", which could be any file"
	case model.Within(effect.Path, "/dev") && !model.In(harmlessDevices, effect.Path) && d.made[effect.Path] == nil:
		return "reads the device " + effect.Target.String()
	case effect.Recursive && d.setting.Places.AtOrAboveSecrets(effect.Path):
		d.checkTree(effect) // it is not proven, whatever that finds
		effect.Target.Origin |= model.FromHome
		return "reads everything below " + d.setting.Places.Show(effect.Path) + ", where credentials are kept"
	case effect.Recursive && d.setting.Places.HoldsPrivate(effect.Path):
		return "reads everything below " + d.setting.Places.Show(effect.Path) + ", not all of which is public"
	case effect.Recursive && d.Kind(effect.Path) == model.Dir:
		return d.checkTree(effect)
	}
	held, _ := d.holdingCredentials([]string{effect.Path}) // one file is never too many
	effect.Secret = len(held) > 0
	if !effect.Secret &&
		(redact.OftenHoldsCredential(path.Base(effect.Path)) || isBundle(effect.Path) && !effect.Measures) {
		return d.readsLikelySecret(effect.Path)
	}
	return ""
}

// isBundle reports whether a file is named like an archive whose members can be read as they stand.
func isBundle(file string) bool { return model.In(".tar .cpio", strings.ToLower(path.Ext(file))) }

func (d *Disk) readsLikelySecret(file string) string {
	return "reads " + d.setting.Places.Show(file) + ", a kind of file that often holds credentials"
}

func (d *Disk) checkTree(effect *model.Effect) string {
	found := d.survey(effect.Path, effect.Only)
	why := found.doubt
	for _, file := range found.likely {
		// Many projects commit an .npmrc, and no diff of theirs would be proven.
		if effect.Only != nil && effect.Only.OnlyTracked && effect.Search == nil && !d.setting.Places.Secret(file) {
			continue
		}
		if !effect.Measures && effect.Search.MayPrintFrom(d.Content(file).Text) {
			why = d.readsLikelySecret(file)
			break
		}
	}
	for _, secret := range found.secrets {
		if effect.Only != nil && effect.Only.OnlyUntracked && !effect.Measures {
			effect.SecretBelow = secret
			break
		}
		why = "would open the secret " + d.setting.Places.Show(secret)
		text := d.Content(d.Real("/", secret, true)).Text
		chosen := effect.Only == nil || effect.Only.Holding.MayMatch(text)
		if chosen && !effect.Measures && effect.Search.MayPrintFrom(text) && !d.skipsIgnored(effect.Only, secret) {
			effect.SecretBelow = secret
			break
		}
	}
	if effect.SecretBelow != "" {
		effect.Target.Origin |= model.FromHome
	}
	return why
}

func (d *Disk) skipsIgnored(only *model.Selection, file string) bool {
	return only != nil && only.SkipsIgnored && d.setting.Facts.Ignored(file)
}

// holdingCredentials leaves out what the command itself wrote, and what comes with the system or a dependency.
func (d *Disk) holdingCredentials(files []string) ([]string, error) {
	files = slices.DeleteFunc(files, func(file string) bool {
		return d.made[file] != nil || d.setting.Places.Public(file)
	})
	return d.setting.Facts.HoldingCredentials(files)
}

// survey is what a recursive read would open.
type survey struct {
	disk    *Disk
	root    string
	only    *model.Selection
	others  []string // files that are no secret by name
	likely  []string // files that may well hold one, and so are not asked about but not proven either
	secrets []string
	caches  []string // folders that tools make, which are large and so are left for last
	seen    int      // entries
	doubt   string   // why that may not be all
}

// surveyKey is all that a survey depends on.
type surveyKey struct {
	root, selection string
	made            int
}

func (d *Disk) survey(root string, only *model.Selection) *survey {
	if only == nil {
		only = &model.Selection{}
	}
	plain := *only
	plain.Holding = nil
	key := surveyKey{root, fmt.Sprint(plain), len(d.made)}
	if known := d.surveys[key]; known != nil {
		return known
	}
	s := &survey{disk: d, root: root, only: only}
	switch {
	case only.OnlyUntracked && s.listUntracked():
	case only.OnlyTracked:
		s.listTracked()
	case d.setting.Places.AtOrAboveSecrets(root):
		s.walkLikelyPlaces()
	default:
		s.walk(root)
	}
	s.walkCaches()
	d.setting.Spend(len(s.others) / 16)
	held, err := d.holdingCredentials(s.others)
	if err != nil {
		s.tooMany()
	}
	s.secrets, s.others = append(s.secrets, held...), nil
	if d.surveys == nil {
		d.surveys = map[surveyKey]*survey{}
	}
	d.surveys[key] = s
	return s
}

func (s *survey) tooMany() {
	s.doubt = "reads more below " + s.disk.setting.Places.Show(s.root) + " than Interlock can look through"
}

// listUntracked asks git which files it would add. It reports false where git cannot say.
func (s *survey) listUntracked() bool {
	d := s.disk
	if d.Kind(s.root) != model.Dir && d.made[s.root] == nil {
		held, _ := d.holdingCredentials([]string{s.root})
		if len(held) == 0 && !d.setting.Places.Secret(s.root) {
			return true // so that adding an ordinary file costs no question
		}
	}
	files, err := d.setting.Facts.Untracked(s.root, !s.only.SkipsIgnored)
	if err != nil {
		return d.Kind(s.root) != model.Dir
	}
	for file, entry := range d.made {
		if entry.kind != model.Dir && model.Within(file, s.root) && d.setting.Facts.Kind(file) == model.Missing &&
			d.setting.Places.Secret(file) && !d.skipsIgnored(s.only, file) {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	for _, file := range files {
		if !d.Vacated(file) && !d.setting.Places.Public(file) && s.selects(file) {
			s.note(file)
		}
	}
	return true
}

// listTracked notes the secrets that were committed. All who have the repository have those, so they are not asked
// about.
func (s *survey) listTracked() {
	files, err := s.disk.setting.Facts.TrackedFiles(s.root)
	if err != nil {
		s.tooMany()
	}
	for _, file := range files {
		if s.disk.setting.Places.Secret(file) || redact.OftenHoldsCredential(path.Base(file)) {
			s.likely = append(s.likely, file)
		}
	}
}

func (s *survey) selects(file string) bool {
	return file == s.root || s.only.Selects(strings.TrimPrefix(file[len(s.root):], "/"), false)
}

func (s *survey) note(file string) {
	places, name := s.disk.setting.Places, path.Base(file)
	switch {
	case inPackage(strings.TrimPrefix(file, places.Workspace)):
		// Packages come with keys for their tests, which are no reason to ask.
		if places.Secret(file) {
			s.likely = append(s.likely, file)
		}
	case places.Secret(file):
		s.secrets = append(s.secrets, file)
	case !model.In(".pyc .o .class", path.Ext(name)):
		s.others = append(s.others, file)
		if !s.only.OnlyUntracked && (redact.OftenHoldsCredential(name) || isBundle(name)) {
			s.likely = append(s.likely, file)
		}
	}
}

// inPackage reports whether a path leads into one of the packages in a folder of dependencies.
func inPackage(file string) bool {
	for _, folder := range [...]string{"/node_modules/", "/site-packages/"} {
		if _, below, found := strings.Cut(file, folder); found && strings.Contains(below, "/") {
			return true
		}
	}
	return false
}

// walkLikelyPlaces stands in for walking all of a home, which is slow and can make the system ask for leave.
func (s *survey) walkLikelyPlaces() {
	places := s.disk.setting.Places
	for _, name := range model.CredentialFiles {
		file := places.Home + "/" + name
		if model.Within(file, s.root) && s.selects(file) && s.disk.Kind(file) == model.File {
			s.note(file)
		}
	}
	var dirs []string
	for _, name := range model.CredentialDirs {
		dirs = append(dirs, places.Home+"/"+name)
	}
	if places.ProjectWorkspace() {
		dirs = append(dirs, places.Workspace)
	}
	for _, dir := range dirs {
		if model.Within(dir, s.root) && s.enters(dir) {
			s.walk(dir)
		}
	}
}

// walk goes breadth first, since secrets lie near the top.
func (s *survey) walk(start string) {
	d, places := s.disk, s.disk.setting.Places
	public := places.Public(s.root) && !model.Within(s.root, places.Workspace)
	for folders := []string{start}; len(folders) > 0; folders = folders[1:] {
		dir := folders[0]
		if s.seen > manyEntries && model.Output(path.Base(dir)) && !inPackage(dir) && d.skipsIgnored(s.only, dir) {
			continue
		}
		entries, err := d.list(dir)
		s.seen += len(entries) + 4
		if err != nil || s.seen > maxReadEntries || !d.setting.Spend(1+len(entries)/16) {
			s.tooMany()
			return
		}
		s.only = d.unhiding(s.only, dir, entries)
		for _, entry := range entries {
			file := path.Join(dir, entry.Name)
			switch {
			case d.Vacated(file):
			case entry.Kind == model.Symlink:
				s.noteLink(file)
			case entry.Name == ".git" && s.selects(file+"/config"):
				s.note(file + "/config") // which may hold a remote's password
			case entry.Kind == model.Dir && (public || !s.enters(file)):
			case entry.Kind == model.Dir && model.Cache(entry.Name):
				s.caches = append(s.caches, file)
			case entry.Kind == model.Dir:
				folders = append(folders, file)
			case entry.Kind == model.File && !s.only.OnlyEmpty && s.selects(file):
				s.note(file)
			}
		}
	}
}

// walkCaches looks through what tools make, where people also leave secrets, as in .venv/.env.
func (s *survey) walkCaches() {
	var ignored []string
	if s.only.SkipsIgnored && slices.ContainsFunc(s.caches, holdsPackages) {
		ignored, _ = s.disk.setting.Facts.IgnoredFolders(s.root) // without an answer, all are looked through
	}
	for ; len(s.caches) > 0 && s.seen <= maxReadEntries; s.caches = s.caches[1:] {
		dir := s.caches[0]
		isIgnored := slices.ContainsFunc(ignored, func(folder string) bool { return model.Within(dir, folder) })
		if !isIgnored && (path.Base(dir) != "node_modules" || !s.selectsOnlyCode()) {
			s.walk(dir)
		}
	}
}

// holdsPackages reports whether a cache may be large enough that asking git is quicker than looking through it.
func holdsPackages(dir string) bool { return !strings.HasSuffix(strings.TrimRight(dir, "_"), "cache") }

// selectsOnlyCode reports whether no selected file can be a secret by its name.
func (s *survey) selectsOnlyCode() bool {
	isOther := func(name string) bool { return !model.In(".go .js .mjs .py .ts .tsx .jsx .md", path.Ext(name)) }
	return len(s.only.Names) > 0 && !slices.ContainsFunc(s.only.Names, isOther) &&
		len(s.disk.setting.Places.Secrets) == 0
}

func (d *Disk) unhiding(only *model.Selection, dir string, entries []model.Entry) *model.Selection {
	return only.Unhiding(entries, func(name string) string { return d.Content(d.Real(dir, name, true)).Text })
}

// enters leaves out git's own folder, and what the read does not reach.
func (s *survey) enters(dir string) bool {
	return path.Base(dir) != ".git" && s.only.Enters(strings.TrimPrefix(dir[len(s.root):], "/"))
}

// noteLink looks at a link that the program follows, or is handed by name. What was moved counts as one.
func (s *survey) noteLink(link string) {
	d, places := s.disk, s.disk.setting.Places
	isFollowed := s.only.FollowsLinks || s.only.Root.Text != "" || d.made[link] != nil
	if !s.only.FollowsLinks && !s.selects(link) || !isFollowed && inPackage(link) {
		return
	}
	target := d.Real("/", link, true)
	switch {
	case !isFollowed:
		// The grep -r of BusyBox reads through a link to a file all the same.
		if d.Kind(target) == model.File && (places.Secret(target) || !places.OpenToAgent(target)) {
			s.doubt = "may follow the link " + places.Show(link)
		}
	case d.Kind(target) == model.File && s.selects(link) && (places.Secret(target) || places.Secret(link)):
		s.secrets = append(s.secrets, target)
	case places.Secret(target) || places.AtOrAboveSecrets(target):
		s.doubt = "would follow the link " + places.Show(link) + " to credentials"
	case d.Kind(target) == model.File && places.OpenToAgent(target):
		s.others = append(s.others, target)
	case !model.Within(target, s.root) && !places.Public(target) && d.Kind(target) != model.Missing:
		s.doubt = "would follow the link " + places.Show(link) + " out of " + places.Show(s.root)
	}
}

// maxSearchedEntries is how many folder entries are looked at to learn what a search would print.
const maxSearchedEntries = 10_000

// Splittable reports whether a search would print only plain names of ordinary files, so that splitting its output
// gives those very names.
func (d *Disk) Splittable(dir string, found *model.Selection) bool {
	plain := func(name string) bool {
		return !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`'"\*?[(`, r) })
	}
	root := d.Real(dir, found.Root.Text, true)
	if found.FollowsLinks || !found.Root.Certain() || !plain(found.Root.Text) || strings.Contains(root, model.Hole) ||
		d.setting.Places.AtOrAboveSecrets(root) {
		return false
	}
	for folders, seen := []string{""}, 0; len(folders) > 0; folders = folders[1:] {
		entries, err := d.list(path.Join(root, folders[0]))
		seen += len(entries) + 4
		if err != nil || seen > maxSearchedEntries || !d.setting.Spend(1+len(entries)/16) {
			return false
		}
		found = d.unhiding(found, path.Join(root, folders[0]), entries)
		for _, entry := range entries {
			file := path.Join(folders[0], entry.Name)
			if entry.Kind == model.Dir && (found.MaxDepth == 0 || strings.Count(file, "/")+1 < found.MaxDepth) {
				folders = append(folders, file)
			}
			if found.Selects(file, false) && (!plain(file) || d.setting.Places.Secret(d.Real(root, file, true))) {
				return false
			}
		}
	}
	return true
}
