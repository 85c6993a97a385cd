// Package notary keeps the gate's record worth trusting. It signs checkpoints,
// verifies and exports the log, halts a gate whose record has lost something,
// and erases what must not be kept.
package notary

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/google/renameio/v2/maybe"

	"github.com/interlock/interlock/internal/gate/alert"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/store"
)

// A Notary works on one engine's store.
type Notary struct {
	engine *engine.Engine
	store  *store.Store
	signer audit.Signer
}

// Of returns an engine's notary. It keeps no state.
func Of(e *engine.Engine) Notary { return Notary{e, e.Store(), e.Signer()} }

// Jobs is the notary's background work.
func (n Notary) Jobs() []engine.Job {
	return []engine.Job{
		{Name: "retention", Every: time.Minute, Run: n.retain},
		{Name: "signing a checkpoint", Every: 5 * time.Second, Run: n.Checkpoint},
	}
}

const (
	markReached = "checkpoint"
	markStart   = "start"
)

// readFile returns the checkpoint that is kept outside the database, or none.
// It comes before the transaction, so that it vouches for nothing newer than that sees.
func (n Notary) readFile() ([]string, error) {
	content, err := os.ReadFile(n.signer.File)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return []string{string(content)}, err
}

// checkpoints returns those that bind the log: the file's, the signed start, and the database's latest.
func (n Notary) checkpoints(tx *store.Tx, fromFile []string) []string {
	found := []string{}
	for _, checkpoint := range fromFile {
		if !n.abandoned(tx, checkpoint) {
			found = append(found, checkpoint)
		}
	}
	for _, mark := range []string{markStart, markReached} {
		if checkpoint, ok := tx.Marks.Get(mark); ok {
			found = append(found, checkpoint)
		}
	}
	return found
}

// Checkpoint signs the head of the chain. A chain that has stopped agreeing with
// an earlier checkpoint halts the gate, and is not signed, since that would launder it.
func (n Notary) Checkpoint(ctx context.Context) error {
	if n.signer.PrivateKey == "" {
		return nil
	}
	fromFile, err := n.readFile()
	if err != nil {
		return err
	}
	var halt error
	signed, err := store.Write(ctx, n.store, func(tx *store.Tx) (string, error) {
		through, disagreement := n.signedThrough(tx, n.checkpoints(tx, fromFile))
		if disagreement != nil {
			tx.Halt(disagreement.Error())
		}
		halt = engine.Halted(tx)
		if halt != nil {
			markAsDisputed(tx, fromFile)
			engine.Raise(tx, alert.AuditBroken, "the gate's record has lost something, so nothing executes")
		}
		if halt != nil || through == tx.Head().Seq {
			return "", nil //nolint:nilerr // the halt and its alert must be committed
		}
		signed, err := audit.Sign(n.signer.PrivateKey, audit.Reached, tx.Head())
		if err == nil {
			tx.Marks.Put(markReached, signed)
		}
		return signed, err
	})
	if signed == "" || n.signer.File == "" {
		return errors.Join(err, halt)
	}
	return maybe.WriteFile(n.signer.File, []byte(signed), 0o600)
}

// signedThrough returns the last entry that the checkpoints cover, if the log agrees with them all.
func (n Notary) signedThrough(tx *store.Tx, checkpoints []string) (through int64, _ error) {
	var start int64
	var heads []audit.Head
	for _, checkpoint := range checkpoints {
		claim, head, err := audit.Open(n.signer.PublicKey, checkpoint)
		if err != nil {
			return 0, err
		}
		heads = append(heads, head)
		if claim == audit.Starts {
			start = head.Seq
		}
	}
	for _, head := range heads {
		records := tx.Records(store.Filter{After: head.Seq - 1, Limit: 1})
		if head.Seq > start && (len(records) == 0 || records[0].Hash != head.Hash) {
			return 0, fmt.Errorf("entry %d is not the one that was signed", head.Seq)
		}
		through = max(through, head.Seq)
	}
	return through, nil
}
