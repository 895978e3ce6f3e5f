package coordinator

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/segno-flow/segno/internal/pause"
	"github.com/segno-flow/segno/internal/record"
	"github.com/segno-flow/segno/protocol"
)

// call is a request at the stack's owner.
type call struct {
	request
	done chan struct{} // closed once got and err are set
	got  answer
	err  error

	timer *time.Timer // the driver's; it ends the hold
}

// event is what a driver hears about a call.
type event struct {
	call *call
	kind eventKind
}

type eventKind int

const (
	arrived eventKind = iota
	heldLongEnough
	hungUp
)

var errMoved = protocol.Errorf(protocol.Unavailable, "the stack's coordinator is stopping, or moving to another node; ask again")

func (c *Coordinator) handle(ctx context.Context, name string, text []byte) ([]byte, error) {
	asked := &call{done: make(chan struct{})}
	if err := json.Unmarshal(text, &asked.request); err != nil {
		return nil, err
	}
	if asked.Report != nil {
		asked.Report.Member = asked.Member
	}
	d := c.deliver(name, asked)
	if d == nil {
		return nil, errMoved
	}
	select {
	case <-asked.done:
	case <-ctx.Done():
		d.post(event{asked, hungUp})
		return nil, ctx.Err()
	}
	if asked.err != nil {
		return nil, asked.err
	}
	return json.Marshal(asked.got)
}

// deliver gives a call, if there is one, to a stack's driver, which it starts if need be. After Close it returns nil.
func (c *Coordinator) deliver(name string, asked *call) *driver {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil {
		return nil
	}
	d := c.drivers[name]
	if d == nil {
		d = newDriver(c, name)
		c.drivers[name] = d
		c.running.Go(d.run)
	}
	if asked != nil {
		d.inbox = append(d.inbox, event{asked, arrived})
		signal(d.woken)
	}
	return d
}

func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

// takeOver keeps a driver on each stack that this node owns, so that deadlines hold even if nobody reports.
func (c *Coordinator) takeOver() {
	records := c.config.Records
	for failures := 0; ; {
		_, moved := records.Owns(stackKind, "")
		stacks, err := records.List(c.ctx, stackKind, record.Range{})
		for _, r := range stacks {
			if owns, _ := records.Owns(stackKind, r.Key); owns {
				c.deliver(r.Key, nil)
			}
		}
		if err == nil {
			select {
			case <-moved:
				failures = 0
				if c.ctx.Err() == nil {
					continue
				}
			case <-c.dropped:
			case <-c.ctx.Done():
			}
		}
		if failures++; !pause.For(c.ctx, pause.Backoff(failures)) {
			return
		}
	}
}
