// Package scan judges the scripts in CI files without running them, and without a model.
package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/engine"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/step/cifile"
	"github.com/interlock/interlock/internal/step/judge"
	"github.com/interlock/interlock/internal/step/knowledge"
	"github.com/interlock/interlock/internal/step/operator"
	"github.com/interlock/interlock/internal/step/pipeline"
	"github.com/interlock/interlock/internal/step/trigger"
	"github.com/interlock/interlock/internal/step/verdict"
)

// Version is that of the JSON report and the baseline.
const Version = 1

// Options say what the scripts are held against.
type Options struct {
	Operator       *operator.Config
	Context        []knowledge.Ref // with none that blocks, the rule set is empty
	Home           string          // what ~ means; nothing in it is read
	Level          verdict.Level
	RequireWrapper bool // a step that escapes the wrapper is a finding
	All            bool // so is what is routine, or could not be judged
	// Repository names the project at a root, as conditions and exceptions do. Nil goes by its remote.
	Repository func(root string) string
}

// Location is a line of a step.
type Location struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Step string `json:"step,omitempty"`
}

// Finding is an objection at a line of a file.
type Finding struct {
	Location
	Decision verdict.Decision `json:"decision"`
	Code     string           `json:"code"`
	Reason   string           `json:"reason"`
	Hard     bool             `json:"hard,omitzero"`
	// Fingerprint stays the same when lines move, and changes when the command does.
	Fingerprint string `json:"fingerprint"`

	ofCommand bool // it is about one command, which Reason quotes
}

// Note is something to know that is no finding.
type Note struct {
	Location
	Text string `json:"text"`
}

// Summary counts steps by decision, before any baseline.
type Summary struct {
	Files     int `json:"files"`
	Steps     int `json:"steps"`
	Allow     int `json:"allow"`
	Uncertain int `json:"uncertain"`
	Conflict  int `json:"conflict"`
	Block     int `json:"block"`
	Stopped   int `json:"stopped"`   // at the level
	Baselined int `json:"baselined"` // findings
}

// Report is all that a scan found.
type Report struct {
	Version   int           `json:"version"`
	Level     verdict.Level `json:"level"`
	Summary   Summary       `json:"summary"`
	Findings  []Finding     `json:"findings"`
	NotJudged []Finding     `json:"not_judged"`
	Routine   []Finding     `json:"routine"` // what strict stops, though it is the ordinary work of CI
	Unwrapped []Location    `json:"unwrapped"`
	Notes     []Note        `json:"notes"`
	Errors    []string      `json:"errors"` // files that could not be judged
}

type scanner struct {
	Options
	context knowledge.Context
	report  *Report
	said    map[Note]bool  // so that a line which many jobs share is reported once
	prints  map[string]int // how often each fingerprint has come up

	repositories map[string]string // by root
	roots        map[string]string // by file
	inFiles      map[string]bool   // the findings in script files, and whether a caller brought each up

	disks  map[string]func() model.Facts // by root
	judged map[string][]judged           // by situation

	downloads map[string]model.Downloads // by job, in the file at hand
}

// Scan judges files, and the CI files and shell scripts below folders. A file that cannot be read does not stop the
// others.
func Scan(ctx context.Context, paths []string, options Options) (*Report, error) {
	documents, err := knowledge.Load(options.Context, "", options.Home)
	if err != nil {
		return nil, err
	}
	s := &scanner{
		Options:      options,
		context:      options.Operator.Context.With(documents),
		said:         map[Note]bool{},
		prints:       map[string]int{},
		repositories: map[string]string{},
		roots:        map[string]string{},
		inFiles:      map[string]bool{},
		disks:        map[string]func() model.Facts{},
		judged:       map[string][]judged{},
	}
	s.report = &Report{
		Version:   Version,
		Level:     options.Level.And(options.Operator.Floor),
		Findings:  []Finding{},
		NotJudged: []Finding{}, Routine: []Finding{},
		Unwrapped: []Location{},
		Notes:     []Note{},
		Errors:    []string{},
	}
	if s.Repository == nil {
		s.Repository = trigger.RepositoryAt
	}
	for _, file := range s.find(paths) {
		err := s.scanFile(ctx, file)
		if err != nil && (file.expected || !errors.Is(err, cifile.ErrNotCI)) {
			s.fail(err)
		}
	}
	for _, list := range [...][]Finding{s.report.Findings, s.report.NotJudged, s.report.Routine} {
		slices.SortStableFunc(list, func(a, b Finding) int {
			return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line)
		})
	}
	return s.report, nil
}

func (s *scanner) fail(err error) {
	s.report.Errors = append(s.report.Errors, engine.Clean(err.Error()))
}

func (s *scanner) scanFile(ctx context.Context, candidate candidate) error {
	root := projectRoot(candidate.path)
	file, settings, err := read(candidate.path, root, s.Home)
	if err != nil {
		return err
	}
	s.report.Summary.Files++
	for _, note := range file.Notes {
		left := judge.Finding{Finding: verdict.Finding{Code: verdict.CodeNotJudged, Reason: engine.Clean(note.Text)}}
		list := &s.report.NotJudged
		if s.All {
			list = &s.report.Findings
		}
		s.add(list, locationOf(note.Place, ""), left, note.Text)
	}
	s.downloads = map[string]model.Downloads{}
	branches := map[string][]string{} // by job
	for i := range file.Steps {
		step := subject{
			Step: &file.Steps[i], root: root, documents: s.context.With(settings[i].Context), level: s.report.Level,
			script: file.Kind == cifile.Shell, stray: file.Kind == cifile.Shell && !candidate.expected,
		}
		if file.Kind == cifile.Pipeline {
			step.level = settings[i].Level.And(s.Operator.Floor)
		}
		job := cmp.Or(step.Job, step.Name)
		branches[job] = append(branches[job], judge.BranchesMade(step.Script.Source)...)
		step.branches = branches[job]
		s.judge(ctx, step)
	}
	return nil
}

// read fills in a pipeline's steps from what its own loader read. For other files the settings are empty.
func read(path, root, home string) (*cifile.File, []pipeline.Step, error) {
	file, err := cifile.Read(path, root)
	if err != nil {
		return nil, nil, err
	}
	if file.Kind != cifile.Pipeline {
		return file, make([]pipeline.Step, len(file.Steps)), nil
	}
	settings, err := pipeline.Load(path, home, nil)
	for i, loaded := range settings {
		step := &file.Steps[i]
		step.Name, step.Script = loaded.Name, loaded.Script
		step.Script.Source, step.Script.Ahead = loaded.Script.Text, true
		step.Cases = []cifile.Case{
			{Env: loaded.Env, Dir: operator.Real(loaded.Dir), Runs: []trigger.Run{trigger.Any()}},
		}
		if loaded.Script.Name != "" {
			step.Place = cifile.Place{File: cifile.Shown(loaded.Script.Name), Line: 1}
		}
	}
	return file, settings, err
}

// FindScript looks through a project for the step or script that has a hash.
func FindScript(root, home, hash string) (pipeline.Step, bool) {
	s := &scanner{report: &Report{}}
	for _, candidate := range s.find([]string{root}) {
		file, _, err := read(candidate.path, root, home)
		if err != nil {
			continue
		}
		for _, step := range file.Steps {
			if step.Script.Hash() == hash {
				first := step.Cases[0]
				step.Script.Values = first.Values
				return pipeline.Step{Script: step.Script, Dir: knowledge.From(root, first.Dir), Env: first.Env}, true
			}
		}
	}
	return pipeline.Step{}, false
}

// continued is the first line, with those that a backslash joins to it, and white space made even.
func continued(lines []string) string {
	end := 1
	for end < len(lines) && strings.HasSuffix(lines[end-1], `\`) {
		end++
	}
	return strings.Join(strings.Fields(strings.Join(lines[:end], " ")), " ")
}

func locationOf(place cifile.Place, step string) Location {
	return Location{File: filepath.ToSlash(place.File), Line: place.Line, Step: engine.Clean(step)}
}

func (s *scanner) first(at Location, text string) bool {
	key := Note{Location{File: at.File, Line: at.Line}, text}
	repeated := s.said[key]
	s.said[key] = true
	return !repeated
}

func (s *scanner) note(at Location, text string) {
	if s.first(at, text) {
		s.report.Notes = append(s.report.Notes, Note{at, engine.Clean(text)})
	}
}

func (s *scanner) add(list *[]Finding, at Location, finding judge.Finding, subject string) {
	if !s.first(at, finding.Reason) {
		return
	}
	if s.roots[at.File] == "" {
		s.roots[at.File] = projectRoot(at.File)
	}
	file, err := filepath.Rel(s.roots[at.File], operator.Real(at.File))
	if err != nil {
		file = at.File
	}
	digest := verdict.Hash(strings.Join(
		[]string{filepath.ToSlash(file), finding.Code, finding.Decision.String(), engine.Clean(subject)}, "\n"))[:32]
	s.prints[digest]++
	*list = append(*list, Finding{
		Location:    at,
		Decision:    finding.Decision,
		Code:        finding.Code,
		Reason:      finding.Reason,
		Hard:        finding.Hard,
		Fingerprint: fmt.Sprintf("%s:%d", digest, s.prints[digest]),
		ofCommand:   finding.Command != "",
	})
}

// Worst is the decision of the worst finding.
func (r *Report) Worst() verdict.Decision {
	worst := verdict.Allow
	for _, finding := range r.Findings {
		worst = worst.Or(finding.Decision)
	}
	return worst
}
