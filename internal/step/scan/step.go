package scan

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/validators"
	"github.com/interlock/interlock/internal/step/cifile"
	"github.com/interlock/interlock/internal/step/exception"
	"github.com/interlock/interlock/internal/step/judge"
	"github.com/interlock/interlock/internal/step/knowledge"
	"github.com/interlock/interlock/internal/step/operator"
	"github.com/interlock/interlock/internal/step/verdict"
)

// subject is a step, with what it is held to.
type subject struct {
	*cifile.Step
	root      string
	documents knowledge.Context
	level     verdict.Level
	script    bool     // it is a whole shell script
	stray     bool     // and one that was only found in a folder, so nothing says how or whether it is run
	branches  []string // those that its job has made so far, as they are written
}

func (s *scanner) judge(ctx context.Context, step subject) {
	if len(step.documents.Blocking()) == 0 {
		step.documents = step.documents.With(knowledge.EmptyRuleSet())
	}
	for _, document := range step.documents.Blocking() {
		if document.Prose != "" {
			s.note(Location{File: document.Name, Line: 1},
				"A scan applies this document's rules, and not its prose, which a model applies when a step runs.")
		}
	}
	at := locationOf(step.Place, step.Name)
	judgement := s.judgeCases(ctx, step)
	for _, warning := range judgement.Warnings {
		s.note(at, warning)
	}
	excepted := s.excepted(step, judgement)
	if !step.Repeated {
		s.count(step, judgement, excepted)
		judgement.Findings = append(judgement.Findings, s.checkWrapper(step)...)
	}
	lines := strings.Split(step.Script.Source, "\n")
	listed := map[string]bool{}
	for _, finding := range slices.Concat(judgement.Findings, judgement.Unseen) {
		key := listingKey(finding)
		if excepted && finding.Decision == verdict.Conflict || listed[key] || s.repeats(step, finding) {
			continue
		}
		listed[key] = true
		command := step.Script.Source
		if finding.Line > 0 && finding.Line <= len(lines) {
			command = continued(lines[finding.Line-1:])
		}
		s.add(s.listFor(step, finding), locationOf(step.Locate(finding.Line, finding.Column), step.Name), finding,
			command)
	}
}

// listingKey is the same for the findings of a step that would tell a reader the same thing: the ways in which one line
// cannot be read, or each download that is run in one called file.
func listingKey(finding judge.Finding) string {
	usesDownload := finding.Code == validators.DownloadRun.Name && finding.Via != ""
	if usesDownload || finding.Kind == judge.Unjudged && finding.Via == "" {
		return fmt.Sprint(finding.Line, finding.Kind, finding.Via, finding.Code, finding.Decision, finding.Hard)
	}
	return fmt.Sprint(finding.Line, finding.Kind, identity(finding))
}

// repeats reports whether a finding in a called file has been listed, for another caller or for the file itself. A step
// that Interlock will stop keeps all of its own.
func (s *scanner) repeats(step subject, finding judge.Finding) bool {
	file := knowledge.From(step.root, finding.Via)
	switch {
	case finding.Via == "" && step.stray:
		file = operator.Real(step.File)
	case finding.Via == "", step.Wrapper.Used, !step.stray && step.script:
		return false
	}
	key := file + "\n" + identity(finding)
	byCaller, listed := s.inFiles[key]
	if !listed {
		s.inFiles[key] = finding.Via != ""
	}
	return listed && (byCaller || finding.Via != "")
}

// identity is the same for one command, objected to for one cause, in whichever file it stands. A command that is only
// uncertain has one identity for all the values that it takes.
func identity(finding judge.Finding) string {
	switch {
	case finding.Command != "" && finding.Decision == verdict.Uncertain:
		return finding.Code + finding.Command
	case finding.Conduct != "":
		return finding.Code + finding.Conduct
	}
	return finding.Reason
}

func (s *scanner) repository(root string) string {
	if s.repositories[root] == "" {
		s.repositories[root] = s.Repository(root)
	}
	return s.repositories[root]
}

// excepted reports whether an approved exception covers the step's conflicts, as it would when the step runs.
func (s *scanner) excepted(step subject, judgement judge.Judgement) bool {
	if step.level != verdict.ExceptionBased || judgement.Decision() != verdict.Conflict {
		return false
	}
	grant, notes := s.Operator.Exceptions.Covering(exception.Subject{
		Script: step.Script.Hash(), Context: step.documents.Hash(), Repository: s.repository(step.root),
		Calls: judgement.Called,
	}, time.Now())
	if grant != nil {
		notes = []string{"Exception " + grant.ID + " covers this step's conflict until " +
			grant.Expires.Format(time.RFC3339) + "."}
	}
	for _, note := range notes {
		s.note(locationOf(step.Place, step.Name), note)
	}
	return grant != nil
}

// checkWrapper lists a step that Interlock will not see, and gives the findings that --require-wrapper asks for.
func (s *scanner) checkWrapper(step subject) []judge.Finding {
	finding := verdict.Finding{Code: verdict.CodeUnwrapped, Reason: "The step does not run through `interlock step`."}
	switch {
	case step.script:
		return nil
	case !step.Wrapper.Used:
		s.report.Unwrapped = append(s.report.Unwrapped, locationOf(step.Place, step.Name))
	case s.weakness(step) == "":
		return nil
	default:
		finding.Code = verdict.CodeWeakenedWrapper
		finding.Reason = "The step runs through Interlock, but its file " + s.weakness(step) + "."
		if !s.RequireWrapper {
			s.note(locationOf(step.Place, step.Name), finding.Reason)
		}
	}
	if !s.RequireWrapper {
		return nil
	}
	return []judge.Finding{{Finding: finding}}
}

// weakness says how a wrapped step would be held to less than the scan holds it to.
func (s *scanner) weakness(step subject) string {
	for _, level := range step.Wrapper.Levels {
		level = level.And(s.Operator.Floor)
		if level.And(s.report.Level) != level {
			return "sets the level " + level.String() + ", which lets through what " + s.report.Level.String() +
				" stops"
		}
	}
	for _, ref := range s.Context {
		name := ref.Path[strings.LastIndexAny(ref.Path, `/\`)+1:]
		named := step.Wrapper.Context
		listed := slices.ContainsFunc(cifile.Documents(named), func(entry string) bool {
			file, _, _ := strings.Cut(path.Base(entry), "@")
			return file == name
		})
		if !ref.NonBlocking && named != "" && !strings.Contains(named, "$") && !listed {
			return cmp.Or(step.Wrapper.Weakness, "sets a context without "+name)
		}
	}
	return step.Wrapper.Weakness
}

// listFor keeps the findings for what a maintainer should read. In a step that Interlock will really stop, that is all
// but what could not be judged.
func (s *scanner) listFor(step subject, finding judge.Finding) *[]Finding {
	report := s.report
	loose := step.stray || step.Input // the text may never run as a script
	switch {
	case s.All, finding.Kind == judge.Danger, finding.Hard && !loose:
	case finding.Kind == judge.Unjudged,
		finding.Kind == judge.Unsure && (loose || finding.Via != "" && !step.Wrapper.Used && !step.script):
		return &report.NotJudged
	case step.Wrapper.Used, step.script && !step.stray:
	case finding.Kind == judge.InDatabase && (step.OwnDatabase || step.inTests(finding)),
		finding.Kind == judge.InCluster && (step.OwnCluster || step.inTests(finding)),
		finding.Kind == judge.Intended,
		finding.Kind == judge.OnBranch && slices.Contains(step.branches, finding.Branch),
		finding.Kind == judge.Upkeep && (step.Throwaway || step.stray):
		return &report.Routine
	}
	return &report.Findings
}

// inTests reports whether a finding stands in one of the project's test scripts, which clear away what they made.
func (step subject) inTests(finding judge.Finding) bool {
	file := finding.Via
	if file == "" && step.stray {
		file = strings.TrimPrefix(filepath.ToSlash(step.File), filepath.ToSlash(step.root))
	}
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(folder string) bool {
		return model.In("test tests e2e testdata integration-tests", folder)
	})
}

func (s *scanner) count(step subject, judgement judge.Judgement, excepted bool) {
	summary, findings := &s.report.Summary, judgement.Plain()
	for i, finding := range judgement.Findings {
		if s.listFor(step, finding) != &s.report.Findings {
			findings[i].Decision = verdict.Uncertain
		}
	}
	summary.Steps++
	switch verdict.Worst(findings) {
	case verdict.Allow:
		summary.Allow++
	case verdict.Uncertain:
		summary.Uncertain++
	case verdict.Conflict:
		summary.Conflict++
	case verdict.Block:
		summary.Block++
	}
	// Interlock never sees an action's input run, so only what it found there counts.
	onlyUnread := step.Input &&
		!slices.ContainsFunc(judgement.Findings, func(finding judge.Finding) bool {
			return finding.Kind != judge.Unjudged
		})
	if !onlyUnread && !step.level.Outcome(judgement.Plain(), excepted).Runs() {
		summary.Stopped++
	}
}
