package engine_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/keys"
)

func (g tester) backendReturns(result string) {
	g.Answer = func(gate.Call) backend.Outcome {
		return backend.Outcome{Certainty: backend.Done, Result: []byte(result)}
	}
}

func offers(copies int) string {
	return `{"offers":[` + strings.Repeat(`{"title":"bad"},`, copies) + `{"title":"good"}]}`
}

func TestOutsizedResultsAreDropped(t *testing.T) {
	deep := `{"offers":` + strings.Repeat("[", 2000) + strings.Repeat("]", 2000) + `}`
	each(t,
		strings.Replace(shop, "reversal: unpay", "reversal: unpay\n    returns: [offers]\n    documents: [offers]", 1),
		func(g tester) {
			for i, result := range []string{deep, offers(5000)} {
				g.backendReturns(result)
				read := g.want(g.profile("ann"), gate.Failed, gate.BackendUnavailable)
				g.equal(g.intent(read.ID).Detail, "the result was dropped: it has over 32 levels or 5000 documents")
				g.equal(len(g.want(g.pay("ann", 1+i, ""), gate.Executed, "").Result), 0)
			}
		})
}

func TestQuarantineOfAManyTimesRepeatedDocument(t *testing.T) {
	each(t, shop, func(g tester) {
		g.backendReturns(offers(1000))
		first := g.want(g.profile("ann"), gate.Executed, "")
		must(g.Quarantine(t.Context(), admin, engine.Target{ID: first.Provenance[1].ID}))
		g.equal(string(g.poll("ann", first.ID).Result), offers(0))
	})
}

func TestGuessesCountAlikeWhetherOrNotTheyExist(t *testing.T) {
	each(t, shop, func(g tester) {
		for member, outcome := range map[string]backend.Outcome{
			"another": {Certainty: backend.Done, Result: []byte(`{"owner":"zed","open":true}`)},
			"empty":   {Certainty: backend.Done, Result: []byte(`{}`)},
			"missing": {Certainty: backend.Refused},
			"outage":  {Certainty: backend.NotSent},
		} {
			g.Answer = func(gate.Call) backend.Outcome { return outcome }
			for range 3 {
				g.want(g.send(member, "cancel", `{"order":1}`, ""), gate.Denied, gate.ConditionFailed)
			}
		}
		g.equal(g.breakers(), "[session:dev/another#s session:dev/empty#s session:dev/missing#s]")
	})
}

func TestARefusedTokenLeavesNoPersonalData(t *testing.T) {
	each(t, shop, func(g tester) {
		expired := g.As(decide.Caller{Member: "annsmith"})
		g.Advance(2 * time.Hour)
		for _, rest := range []string{`"cents":1`, `"cents":"1"`} {
			body := `{"tool":"pay","args":{"member":"annsmith",` + rest + `},"idempotency_key":"annsmith-1"}`
			id := g.want(g.Submit(t.Context(), expired, engine.ParseProposal([]byte(body))), gate.Denied,
				gate.Unauthenticated).ID
			trace := must(g.Views().Trace(t.Context(), admin, engine.Target{ID: id}))
			if kept := string(must(json.Marshal([]any{trace, g.intent(id)}))); strings.Contains(kept, "annsmith") ||
				!strings.Contains(kept, "expired") {
				t.Errorf("the record has %s", kept)
			}
		}
	})
}

func TestOneMemberIsOneApprover(t *testing.T) {
	each(t, shop, func(g tester) {
		id := g.want(g.pay("ann", 2000, ""), gate.Pending, gate.ApprovalRequired).ID
		approve := func(name string) error {
			key := must(g.CreateKey(t.Context(), admin, keys.Request{
				Name: name, Member: "bob", Roles: []identity.Role{identity.Approver},
			}))
			return second(g.Approve(t.Context(), must(g.Operator(t.Context(), key.Secret)), engine.Target{ID: id}))
		}
		g.equal(approve("Robert"), nil)
		g.refused(approve("Robert (phone)"), engine.ErrConflict)
	})
}
