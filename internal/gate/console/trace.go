package console

import (
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/views"
)

type tracePage struct {
	timeline
	Focus *step  // the intent that the link named, as an alert's does,
	Why   string // and the cause of its status
	Later []laterWrites
}

// laterWrites are what a member's agent went on to do.
type laterWrites struct {
	Member, MoreURL string
	Steps           []*step
}

func (v *visit) laterWritesOf(found views.LaterWrites) laterWrites {
	shown := laterWrites{Member: found.Member}
	for _, in := range found.Calls {
		s := v.intentStep(in)
		s.Args = fieldsOf(in.Args, len(in.Args), 0)
		shown.Steps = append(shown.Steps, s)
	}
	if found.MoreAfter != 0 {
		shown.MoreURL = memberLog(found.Member) + "&after=" + strconv.FormatInt(found.MoreAfter, 10)
	}
	return shown
}

func (v *visit) trace() error {
	id := strings.TrimSpace(v.query.Get("id"))
	file, err := v.views.Casefile(v.ctx, v.who, engine.Target{ID: id})
	if err != nil && strings.HasPrefix(id, "prov_") {
		return v.goTo(link("document", id))
	} else if err != nil {
		return err
	}
	page := tracePage{timeline: v.timelineOf(file)}
	for _, s := range page.Steps {
		if in := file.Intents[id]; s.intent == id && in != nil {
			s.Focused, page.Focus = true, s
			if in.Status != gate.Pending && !slices.Contains(peoplesDenials, in.Code) {
				page.Why = meanings[in.Code]
			}
		}
	}
	followed := map[string]bool{"": true}
	for _, entry := range file.Entries {
		if len(entry.Personal.Provenance) == 0 || followed[entry.Subject()] {
			continue
		}
		followed[entry.Subject()] = true
		found, err := v.views.LaterWrites(v.ctx, v.who, entry.Subject(), entry.Seq, file.Correlation)
		if err != nil {
			return err
		}
		if len(found.Calls) > 0 || found.MoreAfter > file.Entries[len(file.Entries)-1].Seq {
			page.Later = append(page.Later, v.laterWritesOf(found))
		}
	}
	return v.show("trace", "Trace", "audit", page)
}

// readersInAPage is small, since each takes a search of the log.
const readersInAPage = 10

type documentPage struct {
	views.Content
	Step    *step
	Readers []reader
	Next    string
}

type reader struct {
	views.Reader
	Then laterWrites
}

func (v *visit) document() error {
	reach, err := v.views.Reach(v.ctx, v.who, v.query.Get("id"), v.skip(), readersInAPage)
	if err != nil {
		return err
	}
	page := documentPage{Content: reach.Content, Step: v.contentStep(reach.Content, len(reach.Text))}
	page.Step.URL = ""
	if reach.Stop != nil {
		page.Step.Forms = forms(v.form("release", reach.ID, page.Step.Title))
	}
	for _, found := range reach.Readers {
		page.Readers = append(page.Readers, reader{found, v.laterWritesOf(found.LaterWrites)})
	}
	if reach.More {
		page.Next = v.with("skip", strconv.Itoa(v.skip()+readersInAPage))
	}
	return v.show("document", page.Step.Kind, "audit", page)
}
