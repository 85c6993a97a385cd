package console

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
)

func (v *visit) allKeys() (keys []identity.Key, _ error) {
	for next := (engine.Page{}); ; next.After = keys[len(keys)-1].ID {
		page, err := v.views.Keys(v.ctx, v.who, next)
		keys = append(keys, page...)
		if len(page) < engine.MaxPage {
			return keys, err
		}
	}
}

// keyNames gives the name of each key, by its ID.
func (v *visit) keyNames() (map[string]string, error) {
	keys, err := v.allKeys()
	names := map[string]string{}
	for _, key := range keys {
		names[key.ID] = key.Name
	}
	return names, err
}

func (c *console) isLive(key identity.Key) bool { return key.Usable(key.Roles[0], c.now()) == nil }

// keyList puts agents' live keys first, since those are what an incident revokes.
func (v *visit) keyList(most int) (list, error) {
	keys, err := v.allKeys()
	if err != nil {
		return list{}, err
	}
	rank := func(key identity.Key) int {
		switch {
		case !v.isLive(key):
			return 2
		case key.Roles[0] == identity.Agent:
			return 0
		}
		return 1
	}
	slices.SortFunc(keys, func(a, b identity.Key) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
	})
	found := list{Empty: "There are no keys."}
	if v.skip() < len(keys) {
		keys = keys[v.skip():]
	}
	if len(keys) > most {
		keys, found.Next = keys[:most], v.with("skip", strconv.Itoa(v.skip()+most))
	}
	for _, key := range keys {
		if key.Provider != "" {
			found.Items = append(found.Items, v.personItem(key))
		} else {
			found.Items = append(found.Items, v.keyItem(key))
		}
	}
	return found, nil
}

// revocation warns a person who is about to lock themselves out.
func (v *visit) revocation(name string, key identity.Key) *form {
	offered := v.form(name, key.ID, key.Name)
	if key.ID == v.who.Key {
		return offered.withEffect("This is your own access, so you will be signed out. " + actions[name].Effect)
	}
	return offered
}

func (v *visit) keyItem(key identity.Key) item {
	shown := item{Key: key.ID, Title: key.Name, Detail: key.ID, Label: label{Text: identity.JoinRoles(key.Roles)}}
	switch {
	case !key.Revoked.IsZero():
		shown.Label, shown.Detail = label{"Revoked", bad}, key.ID+", revoked "+v.ago(key.Revoked)
	case !v.isLive(key):
		shown.Label = label{"Expired", warn}
	case !key.Expires.IsZero():
		shown.Detail += ", expires " + v.ago(key.Expires)
	}
	shown.Detail = strings.TrimSpace(shown.Detail + " " + key.Scope())
	if key.Revoked.IsZero() { // an expired key may have left intents waiting
		shown.Form = v.revocation("revoke", key)
	}
	return shown
}

// personItem is someone who has signed in through the identity provider.
func (v *visit) personItem(key identity.Key) item {
	shown := item{
		Key: key.ID, Title: key.Name, Label: label{Text: identity.JoinRoles(key.Roles)},
		Detail: "Last signed in " + v.ago(key.SignedIn) + ", through " + key.Provider,
		Form:   v.revocation("cut-off", key),
	}
	if !key.Revoked.IsZero() {
		shown.Label, shown.Form = label{"Cut off", bad}, v.form("readmit", key.ID, key.Name)
	}
	return shown
}

func (v *visit) keys() error {
	keys, err := v.keyList(pageSize)
	if err != nil {
		return err
	}
	return v.show("keys", "Keys", "keys", keys)
}
