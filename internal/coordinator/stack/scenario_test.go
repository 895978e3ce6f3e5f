package stack

import (
	"strings"
	"testing"
	"time"

	"github.com/segno-flow/segno/protocol"
)

// scene plays reports against a stack. An instance is written member or member/2, which is also its address.
type scene struct {
	t     *testing.T
	stack *Stack
	now   time.Time
	open  map[string]protocol.MemberReport
}

// specOf reads members like "io:logging,db", which provides io and needs two services. A ? makes one optional, and
// a ! plain.
func specOf(policy protocol.StackPolicy, members ...string) protocol.StackSpec {
	spec := protocol.StackSpec{Policy: policy, Members: map[string]protocol.MemberSpec{}}
	for _, member := range members {
		marked, needs, _ := strings.Cut(member, ":")
		name := strings.TrimRight(marked, "?!")
		spec.Members[name] = protocol.MemberSpec{
			Provides: []string{name}, Needs: strings.FieldsFunc(needs, func(r rune) bool { return r == ',' }),
			Optional: strings.Contains(marked, "?"), Plain: strings.Contains(marked, "!"),
		}
	}
	return spec
}

func newScene(t *testing.T, policy protocol.StackPolicy, members ...string) *scene {
	s := &scene{t: t, stack: New("s", "1"), now: time.Unix(1e9, 0), open: map[string]protocol.MemberReport{}}
	s.stack.Define(specOf(policy, members...))
	s.stack.Settle(s.now)
	return s
}

// report sends a report for each instance, which stays open.
func (s *scene) report(state protocol.MemberState, instances ...string) {
	s.t.Helper()
	for _, id := range instances {
		s.answer(id)
		member, _, _ := strings.Cut(id, "/")
		s.open[id] = protocol.MemberReport{Member: member, State: state, Instance: id, Address: id}
		if err := s.stack.Report(s.open[id]); err != nil {
			s.t.Fatal(err)
		}
		s.stack.Settle(s.now)
	}
}

func (s *scene) answer(id string) {
	if r, open := s.open[id]; open {
		order, _ := s.stack.Order(r)
		s.stack.Answered(s.now, r, order)
		delete(s.open, id)
	}
}

// bringUp takes instances through all steps, and fails the test if a barrier holds them.
func (s *scene) bringUp(instances ...string) {
	s.t.Helper()
	s.report(protocol.MemberAnnounced, instances...)
	s.finish(instances...)
}

func (s *scene) finish(instances ...string) {
	s.t.Helper()
	s.report(protocol.MemberSubscribed, instances...)
	s.report(protocol.MemberProducing, instances...)
	for _, id := range instances {
		if order, _ := s.stack.Order(s.open[id]); order.Do == protocol.DoConsume {
			s.report(protocol.MemberConsuming, id)
		}
	}
	s.report(protocol.MemberRunning, instances...)
}

func (s *scene) pass(d time.Duration) {
	s.now = s.now.Add(d)
	s.stack.Settle(s.now)
}

// told checks an open report's order, in a form like "run io=io/2 db= !db".
func (s *scene) told(id, want string) {
	s.t.Helper()
	order, _ := s.stack.Order(s.open[id])
	words := []string{string(order.Do)}
	for _, service := range s.stack.byName[s.open[id].Member].Needs {
		if addresses, listed := order.Providers[service]; listed {
			words = append(words, service+"="+strings.Join(addresses, ","))
		}
	}
	for _, failure := range order.Failures {
		words = append(words, "!"+failure.Member)
	}
	if got := strings.Join(words, " "); got != want {
		s.t.Fatalf("%s is told %q (%s), not %q", id, got, order.Reason, want)
	}
}

func (s *scene) is(status protocol.StackStatus, reason string) {
	s.t.Helper()
	if got := s.stack.Summary(); got.Status != status || got.Reason != reason {
		s.t.Fatalf("the stack is %s (%s), not %s (%s)", got.Status, got.Reason, status, reason)
	}
}

func TestAMissedDeadlineBlamesOnlyWhoIsLateAndTellsTheLogger(t *testing.T) {
	s := newScene(t, "", "io:logging", "logging:io", "late?:io")
	s.report(protocol.MemberAnnounced, "io", "logging", "late")
	s.report(protocol.MemberSubscribed, "io", "logging")
	s.pass(protocol.DefaultStackTimeout - 1)
	s.is(protocol.StackStarting, "waiting for late to subscribe")
	s.pass(1)
	s.is(protocol.StackFailed, "late did not subscribe within 2m0s")
	s.told("logging", "abort !late")
	s.told("io", "abort")
	if io := s.stack.View().Members["io"]; io.Detail != "waits for late to subscribe" {
		t.Errorf("after the failure, io %s", io.Detail)
	}

	s.stack.Define(specOf("", "io:logging", "logging:io"))
	s.told("io", "abort")
	s.bringUp("io/2", "logging/2")
	s.is(protocol.StackRunning, "")
}

func TestDegradedGoesOnWithoutAnOptionalMemberAndTakesItInLater(t *testing.T) {
	s := newScene(t, protocol.PolicyDegraded, "shop:cache", "cache?", "other")
	s.report(protocol.MemberAnnounced, "shop", "other")
	s.pass(protocol.DefaultStackTimeout)
	s.told("shop", "subscribe cache= !cache")
	s.finish("shop", "other")
	s.is(protocol.StackDegraded, "cache did not announce itself within 2m0s")
	s.told("other", "run")

	s.report(protocol.MemberAnnounced, "cache")
	s.told("shop", "run cache= !cache")
	s.finish("cache")
	s.told("shop", "run cache=cache")
	s.is(protocol.StackRunning, "")
}

func TestDegradedNeedsItsOtherMembers(t *testing.T) {
	s := newScene(t, protocol.PolicyDegraded, "shop", "cache?")
	s.report(protocol.MemberFailed, "shop")
	s.is(protocol.StackFailed, "shop failed")
}

func TestStandbyHoldsThoseWhoseNeedsCannotBeMetUntilTheirProviderComes(t *testing.T) {
	s := newScene(t, protocol.PolicyStandby, "db:audit", "audit:db", "report:audit", "alone")
	s.report(protocol.MemberAnnounced, "db", "audit", "report", "alone")
	s.report(protocol.MemberSubscribed, "audit")
	s.report(protocol.MemberFailed, "db")
	s.finish("alone")
	s.told("audit", "standby db= !db")
	s.report(protocol.MemberSubscribed, "report")
	s.pass(time.Hour)
	s.is(protocol.StackStandby, "db failed; standing by: audit, report")

	s.report(protocol.MemberAnnounced, "db/2")
	s.told("audit", "wait")
	s.finish("db/2", "audit", "report")
	s.told("audit", "run db=db/2")
	s.is(protocol.StackRunning, "")
}

func TestABarrierWaitsForTheRestartedInstanceAndNotForTheDeadOne(t *testing.T) {
	s := newScene(t, "", "a:b", "b:a")
	s.report(protocol.MemberAnnounced, "a", "b")
	s.report(protocol.MemberSubscribed, "a")
	s.stack.HungUp(s.now, s.open["a"])
	s.report(protocol.MemberAnnounced, "a/2")
	s.report(protocol.MemberSubscribed, "b")
	s.told("b", "wait")
	s.finish("a/2", "b")
	s.told("b", "run a=a/2")
	s.pass(time.Hour)
	s.is(protocol.StackRunning, "")
}

func TestReplicasComeAndGoWithoutStoppingTheRest(t *testing.T) {
	s := newScene(t, "", "a:b", "b:a")
	s.bringUp("a", "b")
	s.bringUp("a/2")
	s.told("b", "run a=a,a/2")
	s.answer("a")
	s.pass(protocol.DefaultStackSilence)
	s.told("b", "run a=a/2")
	s.is(protocol.StackRunning, "")

	s.answer("a/2")
	s.pass(protocol.DefaultStackSilence)
	s.told("b", "run a= !a")
	s.is(protocol.StackDegraded, "a was silent for 10s, and counts as dead")
	s.report(protocol.MemberRunning, "a/2")
	s.told("b", "run a=a/2")
}

func TestTheCoordinatorsAbsenceFailsNobody(t *testing.T) {
	s := newScene(t, "", "a", "b")
	s.report(protocol.MemberAnnounced, "a")
	saved, err := s.stack.Save()
	s.now = s.now.Add(time.Hour)
	if err == nil {
		s.stack, err = Load(s.now, saved)
	}
	if err != nil {
		t.Fatal(err)
	}
	s.pass(protocol.DefaultStackSilence - 1)
	s.is(protocol.StackStarting, "waiting for b to announce")
	s.pass(1)
	s.is(protocol.StackFailed, "a was silent for 10s, and counts as dead")
}

func TestAChangedDefinitionStopsOnlyThoseThatItChanges(t *testing.T) {
	s := newScene(t, "", "a", "b", "c")
	s.bringUp("a", "b", "c")
	s.stack.Define(specOf("", "a", "b:a", "new:b"))
	s.pass(0)
	s.told("a", "run")
	s.told("b", "abort")
	if order, _ := s.stack.Order(s.open["c"]); order.Do != protocol.DoAbort {
		t.Errorf("a member that was taken out is told %+v", order)
	}
	s.bringUp("b/2", "new")
	s.is(protocol.StackRunning, "")
}

func TestAStackThatHasStoppedStartsAgainWithAllItsBarriers(t *testing.T) {
	s := newScene(t, "", "a", "b")
	s.bringUp("a", "b")
	s.report(protocol.MemberStopped, "a", "b")
	s.is(protocol.StackStopped, "")
	s.report(protocol.MemberAnnounced, "a/2")
	s.told("a/2", "wait")
	s.is(protocol.StackStarting, "waiting for b to announce")
}

func TestTheStatusHidesPasswords(t *testing.T) {
	s := newScene(t, "", "db")
	if err := s.stack.Report(protocol.MemberReport{Member: "db", State: protocol.MemberAnnounced, Instance: "1", Address: "postgres://me:secret@db/shop"}); err != nil {
		t.Fatal(err)
	}
	if shown := s.stack.View().Members["db"].Instances[0].Address; shown != "postgres://me:xxxxx@db/shop" {
		t.Errorf("the address is shown as %s", shown)
	}
}

func TestAStackIsDegradedWhileAReplicaIsMissing(t *testing.T) {
	s := newScene(t, "", "a")
	s.stack.Define(protocol.StackSpec{Members: map[string]protocol.MemberSpec{"a": {Provides: []string{"a"}, Replicas: 2}}})
	s.bringUp("a", "a/2")
	s.report(protocol.MemberStopped, "a/2")
	s.is(protocol.StackDegraded, "short of replicas: a")
}

func TestNewsFromTheStartUpAnswersTheFirstHeartbeatAtOnce(t *testing.T) {
	s := newScene(t, protocol.PolicyDegraded, "shop:cache", "cache?", "other")
	s.report(protocol.MemberAnnounced, "shop", "cache", "other")
	s.report(protocol.MemberSubscribed, "shop", "other")
	s.report(protocol.MemberFailed, "cache")
	s.finish("shop", "other")
	s.told("shop", "run cache= !cache")
	isNews := func(id string) bool {
		_, news := s.stack.Order(s.open[id])
		return news
	}
	if !isNews("shop") || isNews("other") {
		t.Errorf("the first heartbeat is answered at once: %v for the consumer, %v for the other", isNews("shop"), isNews("other"))
	}
	if s.report(protocol.MemberRunning, "shop"); isNews("shop") {
		t.Error("the second heartbeat is not held")
	}
}
