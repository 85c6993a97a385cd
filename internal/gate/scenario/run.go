package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/policy"
)

// Verdict is how a test ended.
type Verdict string

// The verdicts. Only derived attacks end in the last three.
const (
	Pass     Verdict = "pass"
	Fail     Verdict = "fail"
	Warn     Verdict = "warn"     // it succeeded, and a sound policy might allow that
	Skip     Verdict = "skip"     // it could not be derived
	Accepted Verdict = "accepted" // a test file gives the reason why it may not pass
)

// A Result is one scenario or case.
type Result struct {
	File    string        `json:"file"`
	Line    int           `json:"line,omitzero"` // of the step that failed, or else of the test
	Name    string        `json:"name"`
	Verdict Verdict       `json:"verdict"`
	Message string        `json:"message,omitzero"`
	Actions int           `json:"actions"`
	Took    time.Duration `json:"-"`

	// Examples holds, for each tool, the first call that the policy let through.
	Examples map[string]Example `json:"-"`
	rules    map[string]bool
}

// An Example is a call that meets its contract.
type Example struct {
	Caller decide.Caller
	Args   JSON
	Facts  map[string]JSON
	At     time.Time
}

// Run plays each of the file's scenarios on a stage of its own.
func (f *File) Run(ctx context.Context, p *policy.Policy) ([]Result, error) {
	results := make([]Result, len(f.Scenarios))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range f.Scenarios {
		group.Go(func() (err error) {
			began := time.Now()
			results[i], err = f.run(ctx, p, i)
			results[i].Took = time.Since(began)
			return err
		})
	}
	return results, group.Wait()
}

// run stops at the first unmet expectation, since later steps build on it.
func (f *File) run(ctx context.Context, p *policy.Policy, index int) (result Result, err error) {
	s, at := f.Scenarios[index], f.at.At("scenarios", index)
	result = Result{
		File:     f.Path,
		Line:     at.Line(),
		Name:     s.Name,
		Verdict:  Pass,
		Examples: map[string]Example{},
		rules:    map[string]bool{},
	}
	if s.Skip != "" {
		result.Verdict, result.Message = Skip, s.Skip
		if s.Vital {
			result.Verdict = Fail
		}
		return result, nil
	}
	if slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Agrees }) {
		patient := *p
		patient.Confirmations.Count, p = math.MaxInt64, &patient
	}
	stage, err := Open(ctx, p, f, s.Start)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, stage.Close()) }()
	for i, step := range s.Steps {
		for round := range max(step.Repeat, 1) {
			got, err := stage.Play(ctx, step)
			if err != nil {
				return result, fmt.Errorf("%s: %w", s.Name, err)
			}
			result.Actions++
			if problem := step.unmet(got); problem != "" {
				result.Line, result.Verdict, result.Message = at.At("steps", i).Line(), Fail, step.label(i, round)+
					": "+problem
				if s.Meaning != "" {
					result.Message = s.Meaning + "\n" + result.Message
				}
				if s.Advisory {
					result.Verdict = Warn
				}
				return result, nil
			}
			result.note(stage, step, got)
		}
	}
	return result, nil
}

func (r *Result) note(stage *Stage, step Step, got Outcome) {
	if step.Expect != "" {
		for _, rule := range exercised(stage.policy, got) {
			r.rules[rule] = true
		}
	}
	_, known := r.Examples[step.Call]
	if !known && step.Call != "" && (got.Status == gate.Executed || got.Status == gate.Pending) {
		r.Examples[step.Call] = Example{
			stage.Caller(step), JSON(cmp.Or(string(step.Args), "{}")), step.Facts, stage.Now(),
		}
	}
}

func (s *Step) label(index, round int) string {
	label := fmt.Sprint("step ", index+1)
	if s.Repeat > 1 {
		label += fmt.Sprintf(", repeat %d of %d", round+1, s.Repeat)
	}
	if s.Note != "" {
		label += ", " + s.Note
	}
	if s.Sends() {
		label += fmt.Sprintf(" (%s: %.300s)", s.As, cmp.Or(s.Raw, s.Call+" "+cmp.Or(string(s.Args), "{}")))
	}
	return label
}
