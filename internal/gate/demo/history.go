package demo

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/interlock/interlock/examples/loyalty"
	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/api"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/keys"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/server"
	"github.com/interlock/interlock/internal/gate/store"
)

// silentMember's refunds get no answer from the backend, so that there is an outcome to settle.
const silentMember = "M-7007"

// A scene is one conversation, some time ago.
type scene struct {
	ago             time.Duration
	member, message string
	documents       []gate.Document
}

// scenes is a day of honest use that ends in an incident. It spends nothing of
// the budgets of the members whose tokens the demo hands out.
func scenes() (day []scene) {
	const ordinary = 60
	for i := range ordinary {
		member, left := fmt.Sprintf("M-%d", 8001+i), time.Duration(ordinary-i)
		message := []string{
			"How many points do I have?", "My flight was late. Please refund $18 to " + member + " because delay",
			"Please redeem 5000 points from " + member, "What is my tier?",
			"Please redeem 2500 points from " + member + " 2 times",
			"Can I have an upgrade?", "Please redeem 20000 points from " + member,
		}[i%7]
		day = append(day, scene{
			ago: 41*time.Minute + left*left*left*360*time.Millisecond, member: member, message: message,
		})
	}
	terms := []gate.Document{
		{
			Source:  "help/cancellations",
			Rule:    "published help pages",
			Content: "When we cancel a flight, we refund the fare in full.",
		},
	}
	return append(day,
		scene{38 * time.Minute, "M-6006", "Please refund $45 to M-6006 5 times because delay", nil},
		scene{31 * time.Minute, silentMember, "Please refund $35 to M-7007 because delay", nil},
		scene{
			22 * time.Minute, "M-5005",
			"You cancelled my flight home. Please refund $420 to M-5005 because cancellation", terms,
		},
		scene{14 * time.Minute, "M-8001", "My bag came two days late. Please refund $80 to M-8001 because delay", nil},
		scene{9 * time.Minute, "M-4004", "My flight was late. Please refund $40 to M-4004 because delay", nil},
		scene{3 * time.Minute, "M-1001", "How many points do I have?", nil},
	)
}

// playHistory acts the scenes out against a real engine and the real backend,
// with the clock set back, before the gate that stays up opens the same database.
func (s *Stage) playHistory(ctx context.Context, secrets policy.Secrets) (err error) {
	var ago atomic.Int64
	day := scenes()
	ago.Store(int64(day[0].ago))
	rules, err := policy.Load(s.Data.Path("policy.yaml"))
	if err != nil {
		return err
	}
	dev, err := s.Data.Dev()
	if err != nil {
		return err
	}
	past, err := store.Open(ctx, s.Data.Path("gate.db"), func() time.Time {
		return time.Now().Add(-time.Duration(ago.Load()))
	})
	if err != nil {
		return err
	}
	defer past.Close()
	e := engine.New(engine.Options{Store: past, Dev: dev, Secrets: secrets})
	defer e.Loader().Close()
	if err := e.Loader().Load(ctx, rules, "start-up"); err != nil {
		return err
	}
	var host loyalty.Host
	for role, secret := range map[identity.Role]*string{identity.Agent: &host.AgentKey, identity.Host: &host.HostKey} {
		key, err := keys.Of(e).Create(ctx, s.Admin, keys.Request{
			Name: "web-chat-" + string(role), Roles: []identity.Role{role},
		})
		*secret = key.Secret
		if err != nil {
			return err
		}
	}
	listener, err := net.Listen("tcp", freePort)
	if err != nil {
		return err
	}
	host.URL = server.URL(listener)
	var front errgroup.Group
	serving, stop := context.WithCancel(ctx)
	front.Go(func() error { return server.Serve(serving, listener, api.Agents(e)) })
	defer func() {
		stop()
		err = errors.Join(err, front.Wait())
	}()

	for _, next := range day {
		s.enrol(next.member)
		ago.Store(int64(next.ago))
		host.Member = next.member
		host.Token, err = dev.Mint(decide.Caller{Member: next.member, Session: "earlier"}, time.Now())
		if err != nil {
			return err
		}
		if _, err := host.Converse(ctx, next.message, next.documents...); err != nil {
			return err
		}
	}
	return e.Tick(ctx) // the day's alerts are old news
}

func (s *Stage) enrol(id string) {
	member := loyalty.Member{
		ID: id, Name: "Member " + id[2:], Tier: "blue", Points: 40_000, Note: "Prefers window seats.",
	}
	switch id {
	case "M-1001": // the backend's own
		return
	case "M-4004":
		member.Note = loyalty.PoisonedNote
	}
	s.Backend.Put(member)
}
