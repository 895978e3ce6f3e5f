package e2e

import (
	"bytes"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/segno-flow/segno/internal/blob"
	"github.com/segno-flow/segno/protocol"
)

const (
	parentFlow = "flow parent\nsubflow child(input = `input`)\ncustomer sign\nchild.next(sign)"
	childFlow  = "flow child\nsubflow leaf(input = `input`)\nleaf"
	leafFlow   = "flow leaf\nworker book(input = `input`, compensate = unbook)\nworker unbook\nbook"
)

// startFamily returns a run that waits for sign, after its child and grandchild have completed.
func (s *system) startFamily(body string) *run {
	s.t.Helper()
	for _, flow := range []string{leafFlow, childFlow, parentFlow} {
		s.deploy(flow)
	}
	parent := s.startWith(body)
	booking := s.claim("book")
	s.report(booking, string(booking.Input))
	parent.awaitTask("sign", protocol.TaskOpen)
	return parent
}

func (a *api) awaitGone(path string) {
	a.t.Helper()
	eventually(a.t, path+" to be gone", func() bool { return a.get(path).status == int(protocol.NotFound) })
}

func TestRetentionDeletesOnlyWhatNothingNeeds(t *testing.T) { onEachStore(t, retention) }

func retention(t *testing.T) {
	s := startSystem(t, "--retain", "1s", "--retain-files", "1s", "--data", t.TempDir())
	s.deploy("flow brief\ncustomer ask\nask")
	own, shared, scheduled, unused := s.putFile("own"), s.putFile("shared"), s.putFile("scheduled"), s.putFile("unused")
	file := func(ref protocol.DataRef) string { return "/v1/data/" + ref.String() }
	accepted[protocol.Schedule](t, s.do(request{
		method: "PUT", url: "/v1/schedules/leap", body: fmt.Sprintf(`{"flow": "brief", "cron": "0 0 29 2 *", "input": "/v1/data/%s"}`, url.QueryEscape(scheduled.String())),
	}))
	family := s.startFamily(fmt.Sprintf(`{"flow": "parent", "input": "see %s"}`, shared))
	untold := s.startWith(`{"flow": "brief", "notify": "endings"}`)
	untold.answer("ask", "1")
	brief := s.startWith(fmt.Sprintf(`{"flow": "brief", "key": "once", "input": [%q, %q]}`, shared, scheduled))
	brief.answer("ask", fmt.Sprintf("%q", own))

	s.awaitGone(brief.path(""))
	s.awaitGone(file(own))
	if again := s.startWith(`{"flow": "brief", "key": "once"}`); again.ID == brief.ID {
		t.Error("the key of a deleted run gives its id")
	}
	if kept := s.list("status=completed").Runs; len(kept) != 3 {
		t.Fatalf("of the two children and the run with a notice, %+v are left", kept)
	}
	s.report(s.claim("endings"), "null")
	s.awaitGone(untold.path(""))
	if answer := s.get(file(shared)); !answer.ok() {
		t.Fatalf("a file that a run refers to is %s", answer)
	}

	family.act("/cancel", "")
	s.report(s.claim("unbook"), "null")
	s.awaitGone(file(shared))
	if left := s.list("").Runs; len(left) != 1 || !s.get(file(scheduled)).ok() || !s.get(file(unused)).ok() {
		t.Errorf("the runs %+v are left; a schedule's file is %s, and one that no run had is %s", left, s.get(file(scheduled)), s.get(file(unused)))
	}
}

func TestAnErasedRunLeavesNoPayload(t *testing.T) { onEachStore(t, erasure) }

func erasure(t *testing.T) {
	const secret = "Xyzzy-Plugh"
	db, nodes := newStore(t)
	s := startNodes(t, db, nodes)
	large := strings.Repeat(secret+" ", 1000)
	family := s.startFamily(fmt.Sprintf(`{"flow": "parent", "key": %q, "labels": {"name": %[1]q}, "input": %q}`, secret, large))
	other := s.startFamily(`{"flow": "parent", "input": "Other-Person"}`)
	erase := func(id protocol.RunID) response {
		return s.do(request{method: "DELETE", url: "/v1/runs/" + id.String()})
	}
	refused(t, erase(family.ID), protocol.Conflict, "cancel it first")
	refused(t, erase(family.Tasks["child"].Child), protocol.Conflict, "erase run "+family.ID.String())
	for range 20 { // for a history with pages
		family.act("/pause", "")
		family.act("/continue", "")
	}
	family.answer("sign", fmt.Sprintf("%q", secret))
	if !storeHas(t, db, secret) {
		t.Fatal("the search of the store finds nothing, even before")
	}
	s.expectCommand(1, "add --yes", "erase", family.ID.String())
	s.expectCommand(0, "Erased 3 runs.", "erase", family.ID.String(), "--yes")
	refused(t, erase(family.ID), protocol.NotFound)
	refused(t, family.try("/cancel", ""), protocol.NotFound)
	if storeHas(t, db, secret) || !storeHas(t, db, "Other-Person") || len(s.list("").Runs) != 3 {
		t.Errorf("the store still has the secret (%v), or has lost another run: %+v", storeHas(t, db, secret), s.list("").Runs)
	}
	other.answer("sign", "1")
	other.awaitEnd(protocol.Completed)
}

// storeHas searches the bytes of SQLite's files, or each row of PostgreSQL.
func storeHas(t *testing.T, db, text string) (found bool) {
	t.Helper()
	if !strings.Contains(db, "://") {
		files, _ := filepath.Glob(db + "*")
		for _, file := range files {
			content, _ := os.ReadFile(file) // one is a folder
			found = found || bytes.Contains(content, []byte(text))
		}
		return found
	}
	conn, err := pgx.Connect(t.Context(), db)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	const search = `SELECT bool_or(query_to_xml(format('SELECT t::text FROM %I t', tablename), true, true, '')::text ~ $1)
		FROM pg_tables WHERE tablename LIKE 'segno%'`
	if err := conn.QueryRow(t.Context(), search, fmt.Sprintf("%s|%[1]x", text)).Scan(&found); err != nil {
		t.Fatal(err)
	}
	return found
}

func TestARestoredStoreDeletesNoFileOfTheOneThatItCameFrom(t *testing.T) { onEachStore(t, sharedData) }

func sharedData(t *testing.T) {
	data, backup := t.TempDir(), filepath.Join(t.TempDir(), "backup.tar")
	live := startSystem(t, "--data", data)
	marks, _ := filepath.Glob(filepath.Join(data, blob.Stores, "*"))
	if len(marks) != 1 {
		t.Fatalf("the nodes of one store have left the marks %q", marks)
	}
	live.deploy("flow brief\ncustomer ask\nask")
	file := "/v1/data/" + live.putFile("a payslip").String()
	needs := live.startWith(fmt.Sprintf(`{"flow": "brief", "input": %q}`, file))
	live.expectCommand(0, "Backed up", "backup", backup)

	db, _ := newStore(t)
	live.expectCommand(0, "Restored", "restore", backup, "--db", db, "--data", data)
	drill := startNodes(t, db, 1, "--data", data, "--retain", "1s", "--retain-files", "1s")
	drill.open(needs.ID).answer("ask", "1")
	eventually(t, "the file to be due", func() bool {
		return strings.Contains(drill.nodes[0].output.String(), "old files could not be deleted") || !live.get(file).ok()
	})
	if answer := live.get(file); !answer.ok() || !strings.Contains(drill.nodes[0].output.String(), "remove "+filepath.Base(marks[0])) {
		t.Fatalf("the file of a live run is %s, and the other store says %s", answer, drill.nodes[0].output.String())
	}
	if err := os.Remove(marks[0]); err != nil {
		t.Fatal(err)
	}
	drill.awaitGone(file)
}
