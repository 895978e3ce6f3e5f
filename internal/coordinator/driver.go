package coordinator

import (
	"crypto/rand"
	"errors"
	"time"

	"github.com/segno-flow/segno/internal/coordinator/stack"
	"github.com/segno-flow/segno/internal/record"
	"github.com/segno-flow/segno/protocol"
)

// frozen is how late a timer must be for the driver to conclude that its own process stood still.
const frozen = 2 * time.Second

// driver is the one goroutine that has a stack's state. Each turn takes all calls that have come, settles once, and
// commits once before it answers. Reports that are held need no commit until then: their senders repeat them after a
// crash. So a barrier costs one commit, however many members wait at it.
type driver struct {
	*Coordinator
	name  string
	inbox []event
	woken chan struct{}

	state   *stack.Stack // nil if there is no such stack
	version int64        // of the record
	saved   int          // the revision that the record holds
	log     chronicle

	reports, watches map[*call]bool // those that are held
	ready            []*call        // those to answer in this turn
}

func newDriver(c *Coordinator, name string) *driver {
	return &driver{
		Coordinator: c, name: name, woken: make(chan struct{}, 1), log: chronicle{log: c.config.Log.With("stack", name)},
		reports: map[*call]bool{}, watches: map[*call]bool{},
	}
}

func (d *driver) post(e event) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.inbox = append(d.inbox, e)
	signal(d.woken)
}

// take empties the inbox. If the driver is done, nothing more comes in afterwards.
func (d *driver) take(done func() bool) (events []event, last bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if last = done(); last {
		delete(d.drivers, d.name)
	}
	events, d.inbox = d.inbox, nil
	return events, last
}

func (d *driver) run() {
	err := d.drive()
	if err == nil {
		return
	}
	if d.ctx.Err() != nil || errors.Is(err, record.ErrChanged) {
		err = errMoved
	} else if !errors.Is(err, protocol.Unavailable) {
		d.log.log.Error("the stack can't be read or written", "error", err)
	}
	events, _ := d.take(func() bool { return true })
	for _, e := range events {
		if e.kind == arrived {
			d.ready = append(d.ready, e.call)
		}
	}
	d.releaseAll(func(*call) {})
	for _, c := range d.ready {
		c.err = err
		close(c.done)
	}
	signal(d.dropped)
}

func (d *driver) drive() error {
	owns, moved := d.config.Records.Owns(stackKind, d.name)
	if !owns {
		return errMoved
	}
	if err := d.load(); err != nil {
		return err
	}
	alarm := time.NewTimer(0)
	defer alarm.Stop()
	for {
		events, last := d.take(func() bool { return d.state == nil && len(d.inbox) == 0 })
		if last {
			return nil
		}
		if err := d.turn(events); err != nil {
			return err
		}
		if d.state == nil {
			continue
		}
		wake, asleep := d.state.Wake(), time.Now()
		if alarm.Stop(); !wake.IsZero() {
			alarm.Reset(time.Until(wake))
		}
		select {
		case <-d.woken:
		case <-alarm.C:
		case <-d.ctx.Done():
			return errMoved
		case <-moved:
			var err error
			if moved, err = d.confirm(); err != nil {
				return err
			}
		}
		if !wake.IsZero() && min(time.Since(wake), time.Since(asleep)) > frozen {
			d.state.Forgive(time.Now())
		}
	}
}

func (d *driver) load() error {
	r, err := d.config.Records.Get(d.ctx, stackKind, d.name)
	if err != nil || r.Version == 0 {
		return err
	}
	if d.state, err = load(r); err == nil {
		d.version, d.saved = r.Version, d.state.Revision()
		d.log.recall(d.state)
	}
	return err
}

// confirm checks, after a change in the cluster, that no other node has had the stack meanwhile.
func (d *driver) confirm() (moved <-chan struct{}, err error) {
	owns, moved := d.config.Records.Owns(stackKind, d.name)
	if !owns {
		return nil, errMoved
	}
	r, err := d.config.Records.Get(d.ctx, stackKind, d.name)
	if err == nil && r.Version != d.version {
		err = errMoved
	}
	d.state.Forgive(time.Now()) // members may have been reporting through a node that has gone
	return moved, err
}

func (d *driver) turn(events []event) error {
	now := time.Now()
	for _, e := range events {
		d.apply(now, e)
	}
	settled := d.state != nil && d.state.Settle(now)
	if settled {
		for c := range d.reports {
			d.consider(c, false)
		}
	}
	for _, e := range events {
		if e.kind == heldLongEnough || !settled && d.reports[e.call] {
			d.consider(e.call, e.kind == heldLongEnough)
		}
	}
	for c := range d.watches {
		d.consider(c, false)
	}
	if !settled && len(d.ready) == 0 {
		return nil
	}
	if err := d.commit(); err != nil {
		return err
	}
	if settled {
		d.log.note(d.state)
	}
	d.answerReady()
	return nil
}

func (d *driver) apply(now time.Time, e event) {
	c := e.call
	switch {
	case e.kind == hungUp && d.reports[c]:
		d.state.HungUp(now, *c.Report)
		d.release(c)
	case e.kind == hungUp && d.watches[c]:
		d.release(c)
	case e.kind != arrived:
	case c.Define != nil:
		if d.state == nil {
			d.state, d.saved = stack.New(d.name, rand.Text()[:12]), 0
		}
		d.state.Define(*c.Define)
		d.hold(d.watches, c, 0)
	case d.state == nil:
		d.refuse(c, d.missing())
	case c.Delete:
		d.state = nil
		d.releaseAll(d.dismiss)
		d.ready = append(d.ready, c)
	case c.Revoke != nil:
		c.err, d.ready = d.state.Revoke(*c.Revoke), append(d.ready, c)
		d.refuseRevoked(now)
	case c.Report != nil:
		err := d.checkSeal(c)
		if err == nil {
			err = d.state.Report(*c.Report)
		}
		if err != nil {
			d.refuse(c, err)
		} else {
			d.hold(d.reports, c, d.state.Hold())
		}
	case c.Member != "":
		if c.err, d.ready = d.state.CheckMember(c.Member), append(d.ready, c); c.err == nil {
			c.got.Seal = d.state.Seal(c.Member)
		}
	default:
		d.hold(d.watches, c, time.Duration(c.Wait))
	}
}

func (d *driver) checkSeal(c *call) error {
	if c.Seal == nil {
		return nil
	}
	return d.state.CheckSeal(c.Member, *c.Seal)
}

// refuseRevoked ends the reports that are being held for tokens that are good no longer.
func (d *driver) refuseRevoked(now time.Time) {
	for c := range d.reports {
		if err := d.checkSeal(c); err != nil {
			d.state.HungUp(now, *c.Report)
			d.release(c)
			d.refuse(c, err)
		}
	}
}

func (d *driver) missing() error {
	return protocol.Errorf(protocol.NotFound, "there is no stack %s: define it first, with segno up, segno stacks --define or PUT /v1/stacks/%[1]s", d.name)
}

func (d *driver) dismiss(c *call) {
	if c.Report == nil {
		c.err = d.missing()
	} else {
		c.got.Order = &protocol.MemberOrder{Do: protocol.DoAbort, Reason: "the stack was deleted"}
	}
}

func (d *driver) refuse(c *call, err error) { c.err, d.ready = err, append(d.ready, c) }

func (d *driver) hold(among map[*call]bool, c *call, longest time.Duration) {
	if among[c] = true; longest > 0 {
		c.timer = time.AfterFunc(longest, func() { d.post(event{c, heldLongEnough}) })
	}
}

func (d *driver) release(c *call) {
	delete(d.reports, c)
	delete(d.watches, c)
	if c.timer != nil {
		c.timer.Stop()
	}
}

func (d *driver) releaseAll(answer func(*call)) {
	for _, held := range []map[*call]bool{d.reports, d.watches} {
		for c := range held {
			answer(c)
			d.release(c)
			d.ready = append(d.ready, c)
		}
	}
}

// consider makes a held call ready if there is news for it, or if its time is up.
func (d *driver) consider(c *call, timeUp bool) {
	timeUp = timeUp || c.timer == nil
	switch {
	case d.reports[c]:
		order, news := d.state.Order(*c.Report)
		if !news && !timeUp {
			return
		}
		c.got.Order = new(order)
	case !d.watches[c]:
		return
	case c.Service != "":
		if c.got.Addresses = d.state.Serving(c.Service); len(c.got.Addresses) == 0 && !timeUp {
			return
		}
	case timeUp || isNews(c.After, d.state.Revision(), d.state.Status()):
		c.got.Stack = d.state.View()
	default:
		return
	}
	d.release(c)
	d.ready = append(d.ready, c)
}

func (d *driver) commit() (err error) {
	r := record.Record{Kind: stackKind, Key: d.name, Version: d.version}
	switch {
	case d.state == nil && d.version == 0, d.state != nil && d.state.Revision() == d.saved:
		if owns, _ := d.config.Records.Owns(stackKind, d.name); !owns {
			return errMoved
		}
		return nil
	case d.state == nil:
		d.version = 0
		_, err = d.config.Records.Put(d.ctx, r)
		return err
	}
	if r.Data, err = d.state.Save(); err == nil {
		d.saved = d.state.Revision()
		d.version, err = d.config.Records.Put(d.ctx, r)
	}
	return err
}

func (d *driver) answerReady() {
	now := time.Now() // a slow commit is not the members' silence
	for _, c := range d.ready {
		if c.got.Order != nil && d.state != nil {
			d.state.Answered(now, *c.Report, *c.got.Order)
		}
		close(c.done)
	}
	d.ready = nil
}
