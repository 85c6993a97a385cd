// Package validators holds one check for each class of fault. A validator is
// a stateless value and a pure function of the resolved command.
package validators

import (
	"iter"
	"slices"

	"github.com/interlock/interlock/internal/guard/model"
)

// Subject is what a validator judges.
type Subject struct {
	*model.Command
	Places      *model.Places
	Facts       model.Facts
	Profile     model.Profile
	Protected   []string // the user's patterns
	Targets     []model.Protection
	Script      bool // a file's text, which may start in any way
	DirHidden   bool // the command may start somewhere other than the directory given
	InputHidden bool // more input may follow that no hook will see
	NoDownloads bool // a rule denies running one, so a file that a download may have brought counts too

	Earlier model.Downloads // what scripts before this one have fetched
}

// Validator checks for one class of fault.
type Validator struct {
	Name string
	Doc  string
	// Check returns no finding to pass through. A Passthrough finding raises nothing, and withholds approval.
	Check func(*Subject) []model.Finding
}

// All lists the validators. Between findings of one rank the earlier decides, so the specific come first.
var All = [...]*Validator{
	Hygiene, HardPath, SelfApproval, ForkBomb,
	Truncated, Syntax, Unicode, IFS, EscapedOperator, CommentNewline, DownloadRun, Substitution, Obfuscation, Braces,
	EmbeddedProgram, Backticks,
	ProtectedPath, ProtectedTarget,
	SecretSend, SecretRead, Environment, Variables, ProtectedWrite, SystemPath, Git, RecursiveDelete, Overwrite,
	Destructive, Production,
	Interactive, Redirection, Separators, UnknownProgram,
}

// Run gives the validator's findings. In a followed file only a definite danger counts.
func (v *Validator) Run(s *Subject) []model.Finding {
	findings := v.Check(s)
	if len(findings) == 0 {
		return nil
	}
	for i := range findings {
		findings[i].Validator = v.Name
	}
	return slices.DeleteFunc(findings, func(f model.Finding) bool {
		return f.Verdict == model.Ask && f.Severity != model.Risk && f.Piece != nil && f.Piece.Via != ""
	})
}

// effects yields every effect of every piece.
func (s *Subject) effects() iter.Seq2[*model.Piece, *model.Effect] {
	return func(yield func(*model.Piece, *model.Effect) bool) {
		for _, piece := range s.Pieces {
			for i := range piece.Effects {
				if !yield(piece, &piece.Effects[i]) {
					return
				}
			}
		}
	}
}

// about is a finding whose reason names the piece and then says what it does.
func about(
	piece *model.Piece, verdict model.Verdict, severity model.Severity, does string, safer model.Advice,
) model.Finding {
	where := ""
	switch {
	case piece.Remote != "":
		where = " on " + model.Literal(piece.Remote).String()
	case piece.Via != "":
		where = " in " + piece.Via
	}
	reason := "`" + piece.String() + "`" + where + " " + does + "."
	return model.Finding{
		Verdict: verdict, Severity: severity, Reason: reason, Does: does, Safer: safer, Pos: piece.Pos, Piece: piece,
	}
}

func risk(piece *model.Piece, does string, safer model.Advice) model.Finding {
	return about(piece, model.Ask, model.Risk, does, safer)
}

func misparse(piece *model.Piece, does string, safer model.Advice) model.Finding {
	return about(piece, model.Ask, model.Misparse, does, safer)
}

func info(piece *model.Piece, does string) model.Finding {
	return about(piece, model.Ask, model.Info, does, "")
}

func hardDeny(piece *model.Piece, does string, safer model.Advice) model.Finding {
	finding := about(piece, model.Deny, model.NoSeverity, does, safer)
	finding.Hard = true
	return finding
}

func sensitive(finding model.Finding) model.Finding {
	finding.Sensitive = true
	return finding
}

// marked gives an ask at a mark, if the mark was seen. Its text goes between before and after.
func (s *Subject) marked(
	kind model.MarkKind, severity model.Severity, before, after string, safer model.Advice,
) []model.Finding {
	mark := s.Marks[kind]
	if mark.Text == "" {
		return nil
	}
	return []model.Finding{
		{Verdict: model.Ask, Severity: severity, Reason: before + mark.Text + after, Safer: safer, Pos: mark.Pos},
	}
}

// disguise is the answer to a trick that was resolved. What it resolves to is
// judged by the other validators, so a harmless piece is only left unapproved.
func (s *Subject) disguise(piece *model.Piece, does string, safer model.Advice) model.Finding {
	finding := misparse(piece, does, safer)
	if s.Profile != model.Strict && len(piece.Effects) == 0 {
		finding.Verdict, finding.Severity = model.Passthrough, model.NoSeverity
	}
	return finding
}
