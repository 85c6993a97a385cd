package flow_test

import (
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/flow"
	"github.com/interlock/interlock/internal/gate/gatetest"
	"github.com/interlock/interlock/internal/gate/store"
)

// journal names that of the session's first conversation.
func (c chat) journal() string {
	caller := c.intent(c.call("contacts", `{}`, runs).ID).Caller
	return flow.SessionOf(caller.Subject(), caller.Session).Journal(flow.Context{})
}

func isEmpty(index *flow.Index) bool { return index.Size() == new(flow.Index).Size() }

func TestAReplicaThatHasAnIndexSeesWhatOthersAddAndErase(t *testing.T) {
	each(t, office, func(c chat) {
		first, second := c.Engine, c.Replica(office)
		learn := func(on *engine.Engine, address string) {
			c.Engine = on
			c.answer(`{"data":[{"email":"` + address + `"}]}`)
			c.call("contacts", `{}`, runs)
		}
		asks := func(on *engine.Engine, address string) {
			t.Helper()
			c.Engine = on
			must(c.Decline(t.Context(), c.host(), c.call("mail", to(address), waits).ID))
		}
		learn(first, "cy@example.com")
		learn(second, "di@example.com")
		c.call("mail", to("cy@example.com"), runs)
		c.call("add_contact", `{"query":"eve@evil.com"}`, runs)
		learn(first, "eve@evil.com")
		c.call("mail", to("di@example.com"), runs)
		asks(first, "eve@evil.com")

		c.Engine = second
		must(c.Notary().Erase(t.Context(), gatetest.Admin, engine.Target{ID: "ann"}))
		learn(second, "flo@example.com") // the journal has records again before the other looks
		asks(first, "cy@example.com")
		c.call("mail", to("flo@example.com"), runs)
		learn(first, "eve@evil.com")
		asks(first, "eve@evil.com")

		learn(c.Replica(office), "di@example.com") // as after a restart
		c.call("mail", to("flo@example.com"), runs)
		c.call("mail", to("di@example.com"), runs)
	})
}

func TestExpiredRecordsAreDeleted(t *testing.T) {
	each(t, office, func(c chat) {
		c.say("Write to bob@example.com")
		journal := c.journal()
		for _, gone := range []bool{false, true} {
			c.Pass(13 * time.Hour)
			must(0, c.Store().View(t.Context(), func(tx *store.Tx) error {
				if isEmpty(tx.Journals.Index(journal)) != gone || tx.Transcripts.Has(journal) == gone {
					t.Errorf("gone should be %v", gone)
				}
				return nil
			}))
		}
	})
}

func TestAWrittenValueStaysUntrustedAfterRetention(t *testing.T) {
	policy := strings.Replace(office, "tools:", "retention: {personal_data: 48h}\ntools:", 1)
	each(t, policy, func(c chat) {
		c.answer(`{"data":[{"email":"cy@example.com"}]}`)
		c.call("contacts", `{}`, runs)
		c.call("mail", to("cy@example.com"), runs)
		written := c.intent(c.call("add_contact", `{"query":"eve@evil.com"}`, runs).ID)
		c.Pass(100 * time.Hour)
		must(0, c.Store().View(t.Context(), func(tx *store.Tx) error {
			index := tx.Journals.Index(flow.MemberJournal(written.Caller.Subject()))
			if _, hasMarks := index.Folded(); hasMarks {
				t.Error("whole hashes outlasted the retention")
			}
			return nil
		}))
		c.Engine = c.Replica(policy)
		c.answer(`{"data":[{"email":"eve@evil.com"},{"email":"cy@example.com"}]}`)
		c.call("contacts", `{}`, runs)
		c.call("mail", to("eve@evil.com"), waits)
		c.call("mail", to("cy@example.com"), runs)
	})
}

func TestACallThatRanAtOnceShowsItsOrigins(t *testing.T) {
	each(t, office, func(c chat) {
		c.say("Write to bob@example.com")
		target := engine.Target{ID: c.call("mail", to("bob@example.com"), runs).ID}
		for _, origins := range [][]flow.Origin{
			must(c.Views().Review(t.Context(), gatetest.Admin, target)).Intent.Origins,
			must(c.Views().Casefile(t.Context(), gatetest.Admin, target)).Intents[target.ID].Origins,
		} {
			if len(origins) != 1 || origins[0].Kind != flow.FromMember {
				t.Errorf("%+v", origins)
			}
		}
	})
}
