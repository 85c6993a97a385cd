package engine

import (
	"net/url"
	"slices"

	"github.com/interlock/interlock/internal/gate/alert"
	"github.com/interlock/interlock/internal/gate/store"
)

// link points an alert, and each of its samples, at the page that explains it.
func (l *loaded) link(a *alert.Alert) {
	if l.ConsoleURL == "" {
		return
	}
	page := "trace"
	if a.Kind == alert.ApprovalNeeded || a.Kind == alert.UnknownOutcome {
		page = "intent"
	}
	a.Samples = slices.Clone(a.Samples)
	for i, sample := range a.Samples {
		if sample.Intent != "" {
			a.Samples[i].URL = l.ConsoleURL + page + "?id=" + url.QueryEscape(sample.Intent)
		}
	}
	switch {
	case a.Count == 1 && len(a.Samples) == 1 && a.Samples[0].URL != "":
		a.URL = a.Samples[0].URL
	case page == "intent":
		a.URL = l.ConsoleURL + "approvals"
	default:
		a.URL = l.ConsoleURL
	}
}

func submissions(tx *store.Tx) *store.Table[store.Submission] { return tx.Submissions }

func logins(tx *store.Tx) *store.Table[store.Login] { return tx.Logins }
