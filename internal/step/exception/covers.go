package exception

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/redact"
	"github.com/interlock/interlock/internal/step/verdict"
)

// File is code that the script calls.
type File struct {
	Path string `json:"path"`
	Hash string `json:"sha256"` // with its line endings as LF
	Text string `json:"text,omitempty"`
}

// Subject is a step that needs an exception.
type Subject struct {
	Script, Context string // their hashes
	Repository      string
	Calls           []File
}

// Grant is an approved exception, as a report names it.
type Grant struct {
	ID        string    `json:"id"`
	Reason    string    `json:"reason"`
	Requester string    `json:"requester"`
	Approver  string    `json:"approver"`
	Expires   time.Time `json:"expires"`
}

// Covering finds an approved exception for a step. Without one, the notes say what came close.
func (s *Store) Covering(step Subject, now time.Time) (grant *Grant, notes []string) {
	all, err := s.All()
	if err != nil {
		notes = strings.Split(err.Error(), "\n")
	}
	for _, e := range all {
		if e.Script != step.Script {
			continue
		}
		state, approver := s.State(e, now)
		misfit := e.mismatch(step)
		switch {
		case misfit != "":
			notes = append(notes, "Exception "+e.ID+" is for this script "+misfit+".")
		case state != Approved:
			notes = append(notes, fmt.Sprintf("Exception %s is %s.", e.ID, state))
		default:
			return &Grant{e.ID, e.Reason, e.Requester, approver, e.Expires}, nil
		}
	}
	return nil, notes
}

// mismatch says how a step with the same script differs from what was approved. Format 1 names no repository.
func (t *Terms) mismatch(step Subject) string {
	switch {
	case t.Context != step.Context:
		return "under another context"
	case t.Version > 1 && !strings.EqualFold(t.Repository, step.Repository):
		return "in " + t.Repository + ", and this is " + step.Repository
	}
	for _, called := range step.Calls {
		at := slices.IndexFunc(t.Calls, func(approved File) bool { return approved.Path == called.Path })
		switch {
		case at < 0:
			return "without " + called.Path + ", which it now calls"
		case t.Calls[at].Hash != called.Hash:
			return "with another version of " + called.Path
		}
	}
	return ""
}

// checkCode makes sure that what an approver is shown is what the hashes stand for.
func (t *Terms) checkCode() error {
	switch {
	case t.Version > 1 && t.Repository == "":
		return errors.New("an exception needs a repository")
	case t.Text != "" && verdict.Hash(t.Text) != t.Script:
		return errors.New("the script that it shows is not the one that it names")
	}
	for _, called := range t.Calls {
		if !verdict.IsHash(called.Hash) || called.Text != "" && verdict.Hash(called.Text) != called.Hash {
			return fmt.Errorf("the text that it shows of %s is not the one that it names", called.Path)
		}
	}
	return nil
}

// dropTexts leaves out each text that holds a credential, or would make the file too large to read back.
func (t *Terms) dropTexts() {
	room := 512 << 10
	keep := func(text string) string {
		if len(text) > room || redact.Secrets(text) != text || strings.ToValidUTF8(text, "") != text {
			return ""
		}
		room -= len(text)
		return text
	}
	t.Text, t.Calls = keep(t.Text), slices.Clone(t.Calls)
	for i := range t.Calls {
		t.Calls[i].Text = keep(strings.ReplaceAll(t.Calls[i].Text, "\r\n", "\n"))
	}
}

// Show is the terms for an approver to read. Nothing in it is obeyed by a terminal.
func (t *Terms) Show() string {
	var out strings.Builder
	line := func(format string, args ...any) {
		out.WriteString(redact.Printable(redact.Secrets(fmt.Sprintf(format, args...))) + "\n")
	}
	code := func(name, hash, text string) {
		line("%s (sha256 %s):", name, hash)
		if text == "" {
			line("  The request does not hold its text. Read the copy with that hash.")
		}
		for row := range strings.Lines(text) {
			line("  | %s", strings.ReplaceAll(strings.TrimRight(row, "\r\n"), "\t", "    "))
		}
	}
	line("Requested by %s, until %s: %s", t.Requester, t.Expires.Format(time.RFC3339), t.Reason)
	if t.Repository != "" {
		line("Repository: %s", t.Repository)
	}
	line("Context: sha256 %s", t.Context)
	for _, finding := range t.Findings {
		line("Finding, as the request states it: %s", finding)
	}
	code("Script", t.Script, t.Text)
	for _, called := range t.Calls {
		code("It calls "+called.Path, called.Hash, called.Text)
	}
	return out.String()
}
