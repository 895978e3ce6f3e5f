package simulator

import (
	"errors"
	"math"
	"slices"

	"github.com/segno-flow/segno/internal/engine"
	"github.com/segno-flow/segno/internal/machine"
	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

// erase asks to delete a run, however it stands, and half of the time all others of its shard.
func (w *world) erase() {
	if w.isHealed() || len(w.audit.runs) == 0 {
		return
	}
	ids, withOthers := []protocol.RunID{pick(w.Rand, w.audit.runs...).id}, w.chance(0.5)
	for _, r := range w.audit.runs {
		if withOthers && r.id.Shard() == ids[0].Shard() {
			ids = append(ids, r.id)
		}
	}
	request[*engine.EraseCall]{
		to:   w.route(ids[0].Shard()),
		call: func(*engine.Core) (*engine.EraseCall, error) { return engine.NewEraseCall(ids, math.MaxInt64), nil },
		hear: func(*engine.EraseCall, bool) {},
		witness: func(call *engine.EraseCall) {
			verdicts, err := call.Result()
			for i, verdict := range verdicts {
				r, isGone := w.audit.byID[ids[i]], verdict == nil || errors.Is(verdict, protocol.NotFound)
				r.require(err != nil || !isGone || r.erased, "its erasure is answered with %v, but it is stored", verdict)
			}
		},
	}.send()
}

// noteErasures follows a commit, and stops watching the runs that it has deleted.
func (a *audit) noteErasures(batch *store.Batch) {
	for _, id := range batch.Erased {
		r := a.byID[id]
		a.report.Tally["an erasure"]++
		a.trace("run %s is erased", id)
		r.require(!r.erased && r.view.Status.Ended() && len(r.untold) == 0 && !slices.Contains(a.changed, id),
			"it is erased while it is %s, with the endings %v untold", r.view.Status, r.untold)
		r.require(r.view.Root == 0 || a.byID[r.view.Root].erased, "it is erased before run %s, which may undo it", r.view.Root)
		r.erased = true
	}
	a.runs = slices.DeleteFunc(a.runs, func(r *record) bool { return r.erased })
}

// checkNothingIsLeft requires that the log has only the events of the runs that are stored.
func (a *audit) checkNothingIsLeft() {
	events := 0
	for _, r := range a.runs {
		events += len(r.events)
	}
	for _, entry := range a.database.Log() {
		stored, err := machine.DecodeEntry(entry)
		a.succeeds(err)
		events -= len(stored)
	}
	a.require(events == 0, "the log has %d events of no stored run", -events)
}
