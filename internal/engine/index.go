package engine

import (
	"context"
	"encoding/binary"

	"github.com/segno-flow/segno/internal/machine"
	"github.com/segno-flow/segno/protocol"
)

// spansInPage is how long a run's tail grows before it becomes a page.
const spansInPage = 32

// index says which entries of the log hold a stretch of a run's history.
type index struct {
	after machine.Seq // the event before the stretch
	spans []span
}

// span is an entry, with the last event that it holds.
type span struct {
	last  machine.Seq
	entry int64
}

func (x *index) append(data []byte) []byte {
	data = binary.AppendUvarint(data, uint64(x.after))
	previous := span{last: x.after}
	for _, s := range x.spans {
		data = binary.AppendVarint(binary.AppendUvarint(data, uint64(s.last-previous.last)), s.entry-previous.entry)
		previous = s
	}
	return data
}

func decodeIndex(run protocol.RunID, data []byte) (index, error) {
	after, n := binary.Uvarint(data)
	x := index{after: machine.Seq(after)}
	for s := (span{last: x.after}); n > 0 && n < len(data); {
		data = data[n:]
		events, m := binary.Uvarint(data)
		if n = m; m <= 0 {
			break
		}
		data = data[m:]
		var distance int64
		distance, n = binary.Varint(data)
		s = span{s.last + machine.Seq(events), s.entry + distance}
		x.spans = append(x.spans, s)
	}
	if n <= 0 {
		return index{}, damaged("the index of the history of run %s is damaged", run)
	}
	return x, nil
}

// spansFrom returns, in order, the spans that follow from an event on: at least one page of them, or all up to
// the end of the tail.
func (r *Reader) spansFrom(ctx context.Context, run protocol.RunID, tail index, from machine.Seq, pages int) ([]span, error) {
	var spans []span
	if from <= tail.after {
		stored, err := r.store.Pages(ctx, run, uint32(from), pages)
		if err != nil {
			return nil, err
		}
		for _, page := range stored {
			if machine.Seq(page.Last) > tail.after {
				break // written since the tail was read
			}
			x, err := decodeIndex(run, page.Data)
			if err != nil {
				return nil, err
			}
			spans = append(spans, x.spans...)
		}
	}
	if len(spans) < pages*spansInPage || spans[len(spans)-1].last == tail.after {
		spans = append(spans, tail.spans...)
	}
	for len(spans) > 0 && spans[0].last < from {
		spans = spans[1:]
	}
	return spans, nil
}
