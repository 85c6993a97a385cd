package keys

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/duration"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/loader"
	"github.com/interlock/interlock/internal/gate/store"
)

const defaultLifetime = 90 * 24 * time.Hour

// expire gives a new key the lifetime that was asked for.
func (r Request) expire(key *identity.Key) error {
	lifetime, err := duration.Parse(r.ExpiresIn)
	switch {
	case r.ExpiresIn == "never":
	case r.ExpiresIn == "":
		key.Expires = key.Created.Add(defaultLifetime)
	case err != nil || lifetime <= 0:
		return engine.Refuse(engine.ErrInvalid,
			"a key expires after a duration such as 12h or 30d, or never; not %.40q", r.ExpiresIn)
	default:
		key.Expires = key.Created.Add(lifetime)
	}
	return nil
}

// narrow gives a new key the scope and the OAuth client that were asked for.
func (r Request) narrow(tx *store.Tx, key *identity.Key) error {
	if r.Tools == nil && r.Models == nil && r.Client == "" {
		return nil
	}
	if !identity.Grants(key.Roles, identity.Agent) {
		return engine.Refuse(engine.ErrInvalid, "only an agent's key can have tools, models or an OAuth client")
	}
	err := errors.Join(checkNames(tx, loader.MarkTools, r.Tools), checkNames(tx, loader.MarkModels, r.Models))
	if err != nil {
		return err
	}
	key.Tools, key.Models = r.Tools, r.Models
	if r.Client == "" {
		return nil
	}
	issuer, client, _ := strings.Cut(r.Client, "/")
	if client == "" || !engine.IsLabel(r.Client) {
		return engine.Refuse(engine.ErrInvalid,
			"an OAuth client is ISSUER/CLIENT_ID, with the issuer's name in the policy, as in customers/desktop-app")
	}
	if err := checkNames(tx, loader.MarkIssuers, []string{issuer}); err != nil {
		return err
	}
	// The client's earlier key ends here, and what it left in the queue stays good.
	mark := engine.MarkClient(issuer, client)
	id, _ := tx.Marks.Get(mark)
	if earlier, found := tx.Keys.Get(id); found && earlier.Usable(identity.Agent, tx.Now) == nil {
		earlier.Expires = tx.Now
		tx.Keys.Put(earlier.ID, earlier)
	}
	key.Client = r.Client
	tx.Marks.Put(mark, key.ID)
	return nil
}

// actAs makes a new key stand for the member that was asked for.
func (r Request) actAs(tx *store.Tx, key *identity.Key) error {
	if r.ActsAs == "" {
		return nil
	}
	if r.Client != "" || !identity.Grants(key.Roles, identity.Agent) && !identity.Grants(key.Roles, identity.Host) {
		return engine.Refuse(engine.ErrInvalid,
			"only an agent's or a host's key, with no OAuth client, can stand for a member")
	}
	issuer, member, _ := strings.Cut(r.ActsAs, "/")
	if member == "" || !engine.IsLabel(r.ActsAs) {
		return engine.Refuse(engine.ErrInvalid,
			"a key acts as ISSUER/MEMBER, which the policy lists under issuers.ISSUER.members")
	}
	key.ActsAs = r.ActsAs
	return checkNames(tx, loader.MarkIssuers, []string{issuer})
}

// checkNames refuses a name that the last loaded policy does not have.
func checkNames(tx *store.Tx, mark string, names []string) error {
	if names != nil && len(names) == 0 {
		return engine.Refuse(engine.ErrInvalid, "the list of %s is empty; name one, or leave it out to allow all", mark)
	}
	known, loaded := tx.Marks.Get(mark)
	for _, name := range names {
		if name == "" || !engine.IsLabel(name) || loaded && !slices.Contains(strings.Fields(known), name) {
			return engine.Refuse(engine.ErrInvalid, "%.80q is not among the policy's %s: %s", name, mark, known)
		}
	}
	return nil
}
