package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/segno-flow/segno/mainframe"
	"github.com/segno-flow/segno/mainframe/copybook"
	"github.com/segno-flow/segno/mainframe/dataset"
)

// A pipeline has each worker read a batch, convert it and write it, so that the bytes stay in one
// core's cache. Reading takes a lock, and writing waits for the batch that was read before.
type pipeline struct {
	reader  *mainframe.Reader
	target  output
	rejects io.Writer
	stopped atomic.Bool

	reading sync.Mutex
	last    chan struct{} // closed once the latest batch has had its turn

	// Only the batch whose turn it is touches these.
	summary Summary
	err     error
}

type batch struct {
	dataset.Batch
	err error // that comes after the records

	written, rejected int64
	firstReject       error
	rejects           []byte
	misfits           map[*copybook.Item]int64
}

func newPipeline(reader *mainframe.Reader, target output, rejects io.Writer) *pipeline {
	p := &pipeline{reader: reader, target: target, rejects: rejects, last: make(chan struct{})}
	p.summary.Misfits = map[*copybook.Item]int64{}
	close(p.last)
	return p
}

func (p *pipeline) run(ctx context.Context, workers int) (Summary, error) {
	var group sync.WaitGroup
	for range workers {
		encoder := p.target.newEncoder()
		group.Go(func() { p.work(ctx, encoder) })
	}
	group.Wait()
	if errors.Is(p.err, io.EOF) {
		return p.summary, nil
	}
	return p.summary, p.err
}

func (p *pipeline) work(ctx context.Context, encoder encoder) {
	layout := p.reader.Layout()
	record, mostRecords := layout.NewRecord(), max(1, p.target.batchValues/layout.Values())
	b := &batch{misfits: map[*copybook.Item]int64{}}
	for !p.stopped.Load() {
		before, done := p.read(ctx, b, mostRecords)
		p.convert(b, record, encoder)
		if b.err != nil {
			p.stopped.Store(true)
		}
		<-before
		if p.err == nil {
			if p.err = p.commit(b, encoder); p.err != nil {
				p.stopped.Store(true)
			}
		}
		close(done)
		runtime.Gosched() // lets the next batch be written at once, on this core, since writing is the bottleneck
	}
}

func (p *pipeline) read(ctx context.Context, b *batch, mostRecords int) (before, done chan struct{}) {
	clear(b.misfits)
	*b = batch{Batch: b.Batch, rejects: b.rejects[:0], misfits: b.misfits, err: ctx.Err()}
	p.reading.Lock()
	defer p.reading.Unlock()
	if b.Records = b.Records[:0]; b.err == nil {
		b.err = p.reader.Fill(&b.Batch, mostRecords, p.target.batchBytes)
	}
	before, p.last = p.last, make(chan struct{})
	return before, p.last
}

func (p *pipeline) convert(b *batch, record *mainframe.Record, encoder encoder) {
	for _, raw := range b.Records {
		loadErr := record.Load(raw)
		err := loadErr
		if err == nil {
			err = encoder.add(record)
		}
		if err == nil {
			b.written++
			for _, view := range record.Misfits() {
				b.misfits[view]++
			}
			continue
		}
		if _, invalid := errors.AsType[*mainframe.InvalidError](err); !invalid || p.rejects == nil {
			b.err = err
			break
		}
		if b.rejected++; b.firstReject == nil {
			b.firstReject = err
		}
		b.rejects = appendReject(b.rejects, record, loadErr)
	}
	if err := encoder.seal(); err != nil {
		b.err = err
	}
}

func (p *pipeline) commit(b *batch, encoder encoder) error {
	if err := encoder.commit(&p.summary); err != nil {
		return fmt.Errorf("write the output: %w", err)
	}
	if len(b.rejects) > 0 {
		if _, err := p.rejects.Write(b.rejects); err != nil {
			return fmt.Errorf("write the rejects: %w", err)
		}
	}
	s := &p.summary
	s.Written, s.Rejected = s.Written+b.written, s.Rejected+b.rejected
	if s.FirstReject == nil {
		s.FirstReject = b.firstReject
	}
	for view, count := range b.misfits {
		s.Misfits[view] += count
	}
	return b.err
}
