package action

import (
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/interlock/interlock/internal/guard/checkpoint"
	"github.com/interlock/interlock/internal/guard/engine"
	"github.com/interlock/interlock/internal/guard/facts"
	"github.com/interlock/interlock/internal/guard/model"
)

// Turn names a call among an agent's, alike in the events before and after it.
type Turn struct {
	Agent   string
	Session string // empty if the agent gives none
	Key     string
	// Transcript is the file in which the agent records the call under its key, if there is one.
	Transcript string
	// Ran is how long the call ran, if the event after it says.
	Ran time.Duration
}

// Checkpoints is the store in this state folder.
func (s State) Checkpoints() checkpoint.Store { return checkpoint.Store{State: s.Dir, Now: s.Now} }

func (s State) event(phase checkpoint.Phase, turn Turn) checkpoint.Event {
	if turn.Session == "" {
		turn.Session = turn.Agent + "-" + s.now().UTC().Format("20060102")
	}
	call := checkpoint.Call{Agent: turn.Agent, Session: turn.Session}
	if turn.Transcript != "" {
		call.Transcript, call.ToolUse = turn.Transcript, turn.Key
	}
	return checkpoint.Event{Phase: phase, Call: call, Key: turn.Key, Ran: turn.Ran}
}

// Finished takes the checkpoint after a call, and returns a notice if work was lost or cannot be saved.
func (s State) Finished(turn Turn) string {
	receipt, err := s.record(s.event(checkpoint.After, turn))
	if err != nil {
		return engine.Clean("Interlock could not take a checkpoint after the call: " + describeFailure(err))
	}
	return engine.Clean(receipt.Notice)
}

// Stopped says that a call which was settled does not run after all.
func (s State) Stopped(turn Turn) {
	_, _ = s.record(s.event(checkpoint.Stopped, turn)) // without it, the call is taken to have run
}

// protection is what came of a call's checkpoint.
type protection struct {
	id     string
	note   string // for the decision's reason; empty when all is well and nobody is asked
	notice string
}

// protect takes the checkpoint before a call, and changes the decision by what it holds.
func (s State) protect(p *Proposal) protection {
	decision := p.Decision
	if p.Guard == nil {
		return protection{}
	}
	if decision.Verdict == model.Deny || decision.Proven || p.ReadOnly {
		receipt, _ := s.record(s.event(checkpoint.Harmless, p.Turn)) // the next call that needs the store says so
		return protection{notice: engine.Clean(receipt.Notice)}
	}
	event := s.event(checkpoint.Before, p.Turn)
	describeCall(&event, p)
	if s.Dir != "" {
		_ = s.Checkpoints().SetLimit(p.Guard.Config.CheckpointLimit) // the checkpoint meets any fault again
	}
	receipt, err := s.record(event)
	saved := protection{id: receipt.ID, notice: engine.Clean(receipt.Notice)}
	if err != nil {
		decision.Findings = append(decision.Findings, model.Finding{
			Validator: "checkpoint", Verdict: model.Ask, Severity: model.Risk, Cause: model.Failed,
			Reason: "Interlock could not save a checkpoint, so nothing that this call does could be undone: " +
				describeFailure(err),
		})
		decision.Select()
		return saved
	}
	saved.note = weighReceipt(decision, receipt)
	if decision.Verdict == model.Ask && p.CanAsk {
		_, _ = s.record(s.event(checkpoint.Asked, p.Turn)) // without it, the call is taken to have run
	}
	return saved
}

func describeFailure(err error) string {
	if errors.Is(err, syscall.ENOSPC) {
		return "the disk is full. Free some room."
	}
	first, _, _ := strings.Cut(err.Error(), "\n")
	return first + "."
}

// weighReceipt takes away the questions that the checkpoint makes needless, and says what it promises.
func weighReceipt(decision *engine.Decision, receipt checkpoint.Receipt) (note string) {
	if len(decision.AtRisk) == 0 {
		return ""
	}
	var missing []string
	own := map[string]bool{}
	for i, file := range decision.AtRisk {
		if i >= len(receipt.Held) || !receipt.Held[i] {
			missing = append(missing, file)
		} else if i < len(receipt.Own) {
			own[file] = receipt.Own[i]
		}
	}
	if len(missing) > 0 {
		return engine.Clean(" Not all of it could be saved first: the checkpoint leaves out " +
			model.Shorten(path.Base(missing[0])) + ".")
	}
	decision.MadeByAgent(own)
	decision.Saved()
	switch {
	case decision.Verdict != model.Ask:
		return ""
	case decision.BeyondUndo:
		return " `interlock undo " + receipt.ID + "` can bring back only a part of it."
	}
	return " `interlock undo " + receipt.ID + "` can bring the files back."
}

// stored spells one of the guard's paths as checkpoints do.
func stored(file string) string { return filepath.ToSlash(facts.Native(file)) }

// workspaceOf says what a guard's checkpoints cover: its workspace and the git folder of that, wherever it is. Project
// is the same for each worktree of a repository, and is empty for a workspace that is refused.
func workspaceOf(guard *engine.Guard) (project string, roots []string) {
	root := guard.Places.Workspace
	if !guard.Places.ProjectWorkspace() || guard.Places.TempRoot(root) {
		return "", nil
	}
	machine := new(facts.Machine)
	repo := machine.Repo(root)
	if repo.Root != root || model.Within(repo.Common, root) {
		return stored(root), []string{stored(root)}
	}
	// The agent can write the file that names the git folder, so it must be one.
	common, err := filepath.EvalSymlinks(facts.Native(repo.Common))
	if err != nil || machine.Kind(repo.Common+"/HEAD") != model.File || machine.Kind(repo.Common+"/refs") != model.Dir {
		return stored(root), []string{stored(root)}
	}
	common = filepath.ToSlash(common)
	return strings.TrimSuffix(common, "/.git"), []string{stored(root), common}
}

// describeCall fills in what the guard has foreseen of a call.
func describeCall(event *checkpoint.Event, p *Proposal) {
	const mostText = 500
	decision, places := p.Decision, &p.Guard.Places
	event.Tool, event.Dir = p.Tool, stored(p.Guard.Dir)
	event.Text = masked(decision.Command.Text)
	event.Text = strings.ToValidUTF8(event.Text[:min(len(event.Text), mostText)], "")
	event.Project, event.Roots = workspaceOf(p.Guard)
	if event.Project == "" {
		event.Phase, event.Dir = checkpoint.Unprotected, stored(places.Workspace)
		return
	}
	reach := reach{places: places, event: event}
	reach.add(p.Guard.Dir, false)
	for _, file := range decision.AtRisk {
		reach.add(file, true)
		event.AtRisk = append(event.AtRisk, stored(file))
	}
	event.Opaque, event.MostlyNamed = len(decision.Command.Pieces) == 0, true
	for _, piece := range decision.Command.Pieces {
		reach.add(piece.Dir, false)
		for i := range piece.Effects {
			reach.addEffect(piece, &piece.Effects[i])
		}
	}
	event.MostlyNamed = event.MostlyNamed && len(event.Named) > 0
	event.OnlyNamed = p.Tool != "" && len(event.Named) > 0
	event.Relied = slices.ContainsFunc(decision.Findings, func(f model.Finding) bool { return len(f.AtRisk) > 0 })
}

// reach gathers where a call acts.
type reach struct {
	places  *model.Places
	machine facts.Machine
	event   *checkpoint.Event
}

func (r *reach) covers(file string) bool {
	return slices.ContainsFunc(r.event.Roots, func(root string) bool { return model.Within(stored(file), root) })
}

// add makes the checkpoint cover a path in a sibling worktree or, if it is at risk, anywhere.
func (r *reach) add(file string, atRisk bool) {
	if r.covers(file) || strings.Contains(file, model.Hole) {
		return
	}
	repo, dir := r.machine.Repo(file), path.Dir(file)
	switch {
	case repo.Common != "" && repo.Common == r.machine.Repo(r.places.Workspace).Common:
		r.event.Roots = append(r.event.Roots, stored(repo.Root))
	case atRisk && r.places.Vital(dir) == "" && !r.places.TempRoot(dir):
		r.event.Roots = append(r.event.Roots, stored(dir))
	}
}

func (r *reach) addEffect(piece *model.Piece, effect *model.Effect) {
	event := r.event
	kind := effect.Kind
	if kind != model.Read && (!kind.Changes() || strings.Contains(effect.Path, model.Hole)) {
		event.MostlyNamed = false
	}
	switch {
	case kind == model.Send, kind == model.Destroy, kind == model.ForcePush, piece.Remote != "":
		r.noteBeyondReach("`" + piece.String() + "` acts outside the workspace")
	case !kind.Changes():
		event.Opaque = event.Opaque || kind == model.Unknown || kind == model.Execute || kind == model.Build ||
			kind == model.Tune || kind == model.Configure || kind == model.Computed || kind == model.Unfollowed
	case strings.Contains(effect.Path, model.Hole), model.Sink(effect.Path):
	default:
		r.add(effect.Path, false)
		if !r.covers(effect.Path) && r.places.Zone(effect.Path) != model.Temporary {
			r.noteBeyondReach(
				"`" + piece.String() + "` changes " + r.places.Show(effect.Path) + ", outside the workspace")
		}
		event.Named = append(event.Named, stored(effect.Path))
	}
}

func (r *reach) noteBeyondReach(what string) {
	const most = 5
	what = masked(what)
	if len(r.event.Beyond) < most && !slices.Contains(r.event.Beyond, what) {
		r.event.Beyond = append(r.event.Beyond, what)
	}
}
