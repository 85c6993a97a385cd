package undo

import (
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/checkpoint"
	"github.com/interlock/interlock/internal/guard/model"
)

// A git folder is taken back file by file, to the byte. Where somebody else has used it since, one file may hold
// both sides' work, so refs, stashes and the index are taken back entry by entry.

// repository is the part of a plan for one git folder.
type repository struct {
	*planner
	dir   string
	moves map[string][]fileMove // by the path within it
	order []pathMove            // likewise
}

// planGit plans for the git folders that the choice and a further test let through.
func (p *planner) planGit(accepts func(gitDir string) bool) {
	repositories := map[string]*repository{}
	for _, m := range p.order {
		dir, rest, _ := checkpoint.SplitGit(m.path)
		if repositories[dir] == nil {
			repositories[dir] = &repository{planner: p, dir: dir, moves: map[string][]fileMove{}}
		}
		r := repositories[dir]
		r.moves[rest], r.order = append(r.moves[rest], m.fileMove), append(r.order, pathMove{rest, m.fileMove})
	}
	for _, dir := range slices.Sorted(maps.Keys(repositories)) {
		if p.wanted(dir) && accepts(dir) {
			repositories[dir].planAll()
		}
	}
}

func (r *repository) path(rest string) string { return r.dir + "/" + rest }

func (r *repository) say(what string) {
	r.plan.Git = append(r.plan.Git, Item{Path: r.dir, What: what, Assumed: r.refAmong(r.assumed)})
}

func (r *repository) touched(by author, which func(rest string) bool) bool {
	return slices.ContainsFunc(r.order, func(m pathMove) bool { return m.by == by && which(m.path) })
}

func isObject(rest string) bool {
	return model.Within(rest, "objects") || model.Within(rest, "lfs/objects")
}

func isRef(rest string) bool {
	return rest == "packed-refs" || strings.HasPrefix(rest, "refs/") || rest == checkpoint.StashLog
}

func isRefOrHead(rest string) bool { return isRef(rest) || rest == "HEAD" }

// unitOf names the files that make sense only together. It is empty for one that stands alone.
func unitOf(rest string) string {
	top, _, _ := strings.Cut(rest, "/")
	switch {
	case top == "reftable":
		return "the refs"
	case strings.HasPrefix(top, "MERGE_"), strings.HasPrefix(top, "BISECT_"),
		model.In("rebase-merge rebase-apply sequencer REBASE_HEAD CHERRY_PICK_HEAD REVERT_HEAD AUTO_MERGE", top):
		return "the rebase or merge in progress"
	}
	return ""
}

// refAmong reports whether a ref or HEAD is among some paths.
func (r *repository) refAmong(paths map[string]bool) bool {
	return slices.ContainsFunc(r.order, func(m pathMove) bool { return isRefOrHead(m.path) && paths[r.path(m.path)] })
}

func (r *repository) planAll() {
	if r.refAmong(r.unsure) {
		r.leave(r.dir, mayBeOthers)
	}
	if !r.touched(byChosen, func(string) bool { return true }) {
		return
	}
	head := r.Latest(r.path("HEAD"))
	target, _ := rewind(r.moves["HEAD"], head, r.Replace)
	madeByChosen := len(r.moves["HEAD"]) > 0 &&
		r.moves["HEAD"][0] == fileMove{after: r.moves["HEAD"][0].after, by: byChosen}
	usedByOthers := r.touched(byOthers, func(rest string) bool { return rest != "index" })
	switch {
	case madeByChosen && usedByOthers && !r.Replace:
		r.leave(r.dir, "the repository has been used since")
	case target.Kind == checkpoint.Absent && head.Kind == checkpoint.Absent:
	case target.Kind == checkpoint.Absent:
		r.say("remove the repository")
		for rest := range r.moves {
			if r.Latest(r.path(rest)).Kind != checkpoint.Absent {
				r.change(r.path(rest), checkpoint.Version{})
			}
		}
	default:
		r.planParts(head, target)
	}
}

func (r *repository) planParts(head, target checkpoint.Version) {
	stepsBefore, saidBefore := len(r.plan.steps), len(r.plan.Git)
	if head != target {
		text, _ := r.Read(target) // if it cannot be read, the step says so
		r.say("point HEAD at " + describeRef(strings.TrimSpace(string(text))))
	}
	byEntry := r.touched(byOthers, isRefOrHead) || r.touched(byUndo, isRefOrHead)
	r.planRefs(byEntry, target)
	r.planIndex()
	r.planUnits()
	for _, rest := range slices.Sorted(maps.Keys(r.moves)) {
		if rest == "index" || unitOf(rest) != "" || isObject(rest) || byEntry && isRef(rest) {
			continue
		}
		steps := len(r.plan.steps)
		r.planFile(r.path(rest), r.moves[rest])
		if len(r.plan.steps) > steps && (rest == "config" || strings.HasPrefix(rest, "hooks/")) {
			r.say("take back the change to " + rest)
		}
	}
	r.planObjects(len(r.plan.steps) > stepsBefore)
	r.findPushes()
	switch {
	case head.Kind == checkpoint.Absent:
		r.plan.Git = r.plan.Git[:saidBefore]
		r.say("restore the repository")
	case len(r.plan.steps) > stepsBefore && len(r.plan.Git) == saidBefore:
		r.say("restore git's own records")
	}
}

// planObjects never removes an object, which later work may rest on. It brings back those that the chosen calls
// removed and, if refs or the index go back, those that anyone has pruned since.
func (r *repository) planObjects(othersToo bool) {
	for rest, moves := range r.moves {
		file := r.path(rest)
		if !isObject(rest) {
			continue
		}
		now, immutable := r.Latest(file), checkpoint.GitObject(file)
		at := slices.IndexFunc(moves, func(m fileMove) bool {
			return m.before.Kind != checkpoint.Absent && (m.by == byChosen || othersToo && immutable)
		})
		if at >= 0 && (now.Kind == checkpoint.Absent || immutable && now != moves[at].before) {
			r.change(file, moves[at].before)
		}
	}
}

// planUnits takes back each unit as far as somebody else's last change to any of its files.
func (r *repository) planUnits() {
	units := map[string][]pathMove{}
	for _, m := range r.order {
		switch unit := unitOf(m.path); {
		case unit == "":
		case m.by == byOthers && !r.Replace:
			if slices.ContainsFunc(units[unit], func(earlier pathMove) bool { return earlier.by == byChosen }) {
				r.leave(r.dir, unit+": "+changedSince)
			}
			units[unit] = nil
		default:
			units[unit] = append(units[unit], m)
		}
	}
	for _, unit := range slices.Sorted(maps.Keys(units)) {
		moves, steps := map[string][]fileMove{}, len(r.plan.steps)
		for _, m := range units[unit] {
			moves[m.path] = append(moves[m.path], m.fileMove)
		}
		for rest := range moves {
			r.planFile(r.path(rest), moves[rest])
		}
		if len(r.plan.steps) > steps {
			r.say("take back " + unit)
		}
	}
}

// findPushes reads the reflogs, so that a push from inside a script is named too.
func (r *repository) findPushes() {
	for _, m := range r.order {
		branch, remote := strings.CutPrefix(m.path, "logs/refs/remotes/")
		if !remote || m.by != byChosen || m.after.Kind != checkpoint.File {
			continue
		}
		before, _ := r.Read(m.before) // what cannot be read shows no push
		after, _ := r.Read(m.after)
		if strings.Contains(strings.TrimPrefix(string(after), string(before)), "\tupdate by push") {
			r.noteBeyondReach("the push to " + branch)
		}
	}
}

// write adds a step that gives a file merged content, or removes it if there is none.
func (r *repository) write(rest string, data []byte) {
	s := step{path: r.path(rest), from: r.Latest(r.path(rest)), data: data}
	if len(data) > 0 {
		s.to = checkpoint.Version{Kind: checkpoint.File, Perm: 0o644}
	}
	if s.from.Kind == checkpoint.File && len(data) > 0 {
		s.to.Perm = s.from.Perm
	}
	if s.from.Kind != checkpoint.Absent || len(data) > 0 {
		r.plan.steps = append(r.plan.steps, s)
	}
}
