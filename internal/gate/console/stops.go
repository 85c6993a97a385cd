package console

import (
	"context"

	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/store"
)

// A list is one page of things that each have one action.
type list struct {
	Items       []item
	Empty, Next string
}

type item struct {
	Key, Title, URL, Detail string
	Quote                   string // the start of its text, if it is content
	Label                   label
	Form                    *form
	Tick                    bool // it can be ticked, to be cleared with others

	seq int64
}

type flagReader func(context.Context, engine.Operator, engine.Page) ([]store.Flag, error)

// flags reads one page of a table of stops. If nothing is left on that page, it reads the first.
func (v *visit) flags(read flagReader, place string, most int) (flags []store.Flag, next string, err error) {
	page := engine.Page{After: v.query.Get(place), Limit: most + 1}
	flags, err = read(v.ctx, v.who, page)
	if err == nil && len(flags) == 0 && page.After != "" {
		flags, err = read(v.ctx, v.who, engine.Page{Limit: page.Limit})
	}
	if len(flags) > most {
		flags, next = flags[:most], v.with(place, flags[most-1].ID)
	}
	return flags, next, err
}

func (v *visit) breakerList(most int) (list, error) {
	flags, next, err := v.flags(v.views.Breakers, "breaker", most)
	if err != nil {
		return list{}, err
	}
	strangers, err := v.views.UnseenMembers(v.ctx, v.who, flags)
	found := list{Empty: "No breaker is tripped.", Next: next}
	for _, flag := range flags {
		shown := item{Key: flag.ID, Title: scopeWords(flag.ID), Detail: v.cause(flag), Label: label{"Tripped", bad}}
		if strangers[flag.ID] {
			shown.Label = label{"Nobody by this name has been seen", warn}
		}
		shown.Form = v.formAsSeen("reset", flag.ID, shown.Title, instant(flag.Since))
		found.Items = append(found.Items, shown)
	}
	return found, err
}

func (v *visit) quarantineList() (list, error) {
	flags, next, err := v.flags(v.views.Quarantined, "content", pageSize)
	if err != nil {
		return list{}, err
	}
	contents, err := v.views.Contents(v.ctx, v.who, flags)
	found := list{Empty: "Nothing is in quarantine.", Next: next}
	for _, flag := range flags {
		content, title := contents[flag.ID], shorten(flag.ID)
		if content.Source != "" {
			title = content.Source + " (" + title + ")"
		}
		found.Items = append(found.Items, item{
			Key: flag.ID, Title: title, URL: link("document", flag.ID), Quote: brief(content.Text),
			Detail: v.cause(flag), Label: label{"Quarantined", bad}, Form: v.form("release", flag.ID, title),
		})
	}
	return found, err
}

type stopsPage struct {
	Breakers, Quarantined, Holds list
	Held                         int
	Tools                        []string
	StopTool, StopMember         *form
	ClearTicked, ClearAll        *form
}

func (v *visit) addHolds(page *stopsPage) error {
	asOf := v.now()
	flags, next, err := v.flags(v.views.Holds, "member", pageSize)
	if err != nil {
		return err
	}
	page.Held, err = v.views.CountHeld(v.ctx, v.who)
	if err != nil {
		return err
	}
	together := page.Held > 1 && v.may(identity.Operator)
	page.Holds = list{Empty: "No member is held.", Next: next}
	for _, flag := range flags {
		page.Holds.Items = append(page.Holds.Items, item{
			Key: flag.ID, Title: flag.ID, URL: memberLog(flag.ID), Detail: v.cause(flag), Label: label{"Held", bad},
			Form: v.form("clear", flag.ID, flag.ID), Tick: together,
		})
		if flag.Since.After(asOf) { // by the database's clock
			asOf = flag.Since
		}
	}
	if together {
		page.ClearTicked = v.formAsSeen("clear-ticked", "", "", instant(asOf))
		page.ClearAll = v.formAsSeen("clear-all", "", "", instant(asOf)).labelled("Clear all " + number(page.Held))
		// The time moves on with each refresh, and that alone changes neither form.
		page.ClearTicked.Key, page.ClearAll.Key = page.ClearTicked.Label, page.ClearAll.Label
	}
	return nil
}

func (v *visit) stops() (err error) {
	page := stopsPage{
		Tools: v.tools(), StopTool: v.form("trip", "tool:", ""), StopMember: v.form("trip", "member:", ""),
	}
	page.Breakers, err = v.breakerList(pageSize)
	if err != nil {
		return err
	}
	page.Quarantined, err = v.quarantineList()
	if err != nil {
		return err
	}
	if err := v.addHolds(&page); err != nil {
		return err
	}
	return v.show("stops", "Stops", "stops", page)
}
