package notary

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/store"
)

// CheckAtStart halts the gate if its record is short, or the tables have lost what its latest calls left in them.
// A halt is no error, since operators must be able to reach a halted gate.
func (n Notary) CheckAtStart(ctx context.Context) error {
	latest, err := store.Read(ctx, n.store, func(tx *store.Tx) ([]audit.Record, error) {
		return tx.Records(store.Filter{Kind: audit.Authorized, Newest: true, Limit: engine.MaxPage}), nil
	})
	if err != nil {
		return err
	}
	var after int64
	if len(latest) == engine.MaxPage {
		after = latest[len(latest)-1].Seq
	}
	if err := n.haltOnLostRows(ctx, after); err != nil {
		return err
	}
	if err := n.Checkpoint(ctx); !errors.Is(err, engine.ErrHalted) {
		return err
	}
	return nil
}

// LossCheck is a serving gate's check for lost rows, whose cost does not grow with the log.
// It is not among [Notary.Jobs], which scenarios run each time that their clock moves.
func (n Notary) LossCheck() engine.Job {
	return engine.Job{Name: "looking for lost rows", Every: time.Minute, Run: n.checkRecent}
}

func (n Notary) checkRecent(ctx context.Context) error {
	const recentEntries = 2000
	after, err := store.Read(ctx, n.store, func(tx *store.Tx) (int64, error) {
		return max(0, tx.Head().Seq-recentEntries), nil
	})
	if err != nil {
		return err
	}
	return n.haltOnLostRows(ctx, after)
}

func (n Notary) haltOnLostRows(ctx context.Context, after int64) error {
	accepted, err := store.Read(ctx, n.store, func(tx *store.Tx) (int64, error) { return lastAccepted(tx, after), nil })
	if err != nil {
		return err
	}
	lost := n.checkState(ctx, after)
	if lost == nil || ctx.Err() != nil || errors.Is(lost, store.ErrUnavailable) {
		return lost
	}
	return n.store.Update(ctx, func(tx *store.Tx) error {
		// An operator may have accepted this very loss since it was found.
		if lastAccepted(tx, after) == accepted {
			tx.Halt(lost.Error())
		}
		return nil
	})
}

// markDisputed lists the digests of the checkpoint files that replicas held during a halt.
const markDisputed = "disputed"

// markAbandoned holds the signed note that frees the log from one such file.
func markAbandoned(digest string) string { return "abandoned " + digest }

func markAsDisputed(tx *store.Tx, checkpoints []string) {
	for _, checkpoint := range checkpoints {
		listed, _ := tx.Marks.Get(markDisputed)
		if digest := engine.HashOf(checkpoint); !slices.Contains(strings.Fields(listed), digest) {
			tx.Marks.Put(markDisputed, listed+" "+digest)
		}
	}
}

func (n Notary) abandoned(tx *store.Tx, checkpoint string) bool {
	digest := engine.HashOf(checkpoint)
	note, found := tx.Marks.Get(markAbandoned(digest))
	return found && audit.Abandons(n.signer.PublicKey, note, digest)
}

// An Acceptance is an operator's word that the gate may go on from the record that it has.
type Acceptance struct {
	Reason string `json:"reason"`
}

// An AcceptedLoss is what the gate had found, and the entry that accepts it.
type AcceptedLoss struct {
	Found string `json:"found"`
	Entry int64  `json:"entry"`
}

// AcceptLoss ends a halt, on every replica, and records who took that on. It also
// records a restore that the gate could not notice. The chain is signed as it now stands.
func (n Notary) AcceptLoss(ctx context.Context, who engine.Operator, acceptance Acceptance) (AcceptedLoss, error) {
	if err := who.Needs(identity.Admin); err != nil {
		return AcceptedLoss{}, err
	}
	if strings.TrimSpace(acceptance.Reason) == "" {
		return AcceptedLoss{}, engine.Refuse(engine.ErrInvalid, "accepting a loss takes a reason, for the audit log")
	}
	fromFile, err := n.readFile()
	if err != nil {
		return AcceptedLoss{}, err
	}
	accepted, err := store.Write(ctx, n.store, func(tx *store.Tx) (AcceptedLoss, error) {
		if _, disagreement := n.signedThrough(tx, n.checkpoints(tx, fromFile)); disagreement != nil {
			tx.Halt(disagreement.Error())
		}
		found := cmp.Or(tx.Halted(), "no loss was noticed")
		markAsDisputed(tx, fromFile)
		if err := n.abandonCheckpoints(tx); err != nil {
			return AcceptedLoss{}, err
		}
		tx.Resume()
		who.Record(tx, audit.LossAccepted, engine.Target{ID: found, Reason: acceptance.Reason}, decide.Caller{})
		return AcceptedLoss{Found: found, Entry: tx.Head().Seq}, nil
	})
	if err != nil {
		return AcceptedLoss{}, err
	}
	return accepted, n.Checkpoint(ctx)
}

func (n Notary) abandonCheckpoints(tx *store.Tx) error {
	listed, _ := tx.Marks.Get(markDisputed)
	for digest := range strings.FieldsSeq(listed) {
		note, err := audit.Abandon(n.signer.PrivateKey, digest)
		if err != nil {
			return err
		}
		tx.Marks.Put(markAbandoned(digest), note)
	}
	tx.Marks.Delete(markDisputed)
	tx.Marks.Delete(markReached)
	start, _ := tx.Marks.Get(markStart)
	if claim, _, _ := audit.Open(n.signer.PublicKey, start); claim != audit.Starts {
		tx.Marks.Delete(markStart)
	}
	return nil
}
