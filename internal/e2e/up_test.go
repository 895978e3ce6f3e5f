//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/segno-flow/segno/internal/testenv"
	"github.com/segno-flow/segno/protocol"
)

// upRun is one segno up. In its file, MEMBER stands for a program that speaks the protocol.
type upRun struct {
	*process
	api    *api
	folder string
}

func bringUp(t *testing.T, file string, env ...string) *upRun {
	t.Helper()
	needMembers(t)
	u, address := &upRun{folder: t.TempDir()}, freeAddress(t)
	path := filepath.Join(u.folder, "s.yaml")
	if err := os.WriteFile(path, []byte(strings.ReplaceAll(file, ": MEMBER", ": ["+program("member")+"]")), 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{"up", path, "--listen", address}
	if len(env) > 0 && strings.HasPrefix(env[0], "SEGNO_URL=") {
		args = args[:2]
	}
	u.process, u.api = launch(t, env, "segno", args...), &api{t: t, urls: []string{"http://" + address}}
	return u
}

// lines returns the output with single spaces, so that tests don't depend on the width of the names.
func (u *upRun) lines() string {
	return regexp.MustCompile(` +`).ReplaceAllString(u.output.String(), " ")
}

func (u *upRun) says(texts ...string) {
	u.t.Helper()
	for _, text := range texts {
		eventually(u.t, "the line "+text, func() bool { return strings.Contains(u.lines(), text) })
	}
}

func (u *upRun) saidInOrder(texts ...string) {
	u.t.Helper()
	rest, found := u.lines(), false
	for _, text := range texts {
		if _, rest, found = strings.Cut(rest, text); !found {
			u.t.Fatalf("%q is missing, or out of its order", text)
		}
	}
}

func (u *upRun) pids(pattern string) (pids []int) {
	for _, match := range regexp.MustCompile(pattern+` (\d+)`).FindAllStringSubmatch(u.lines(), -1) {
		pid, _ := strconv.Atoi(match[1])
		pids = append(pids, pid)
	}
	return pids
}

func (u *upRun) interrupt() {
	u.t.Helper()
	if u.signal(syscall.SIGINT); u.exitCode() != 0 {
		u.t.Errorf("the exit code after Ctrl-C is %d", u.exitCode())
	}
	u.wantNoOrphan()
}

func (u *upRun) wantNoOrphan() {
	u.t.Helper()
	for _, pid := range u.pids("(?:process|child)") {
		eventually(u.t, fmt.Sprint("the end of process ", pid), func() bool {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
			return syscall.Kill(pid, 0) != nil || strings.Contains(string(status), "zombie")
		})
	}
}

func TestUpBringsUpARing(t *testing.T) {
	t.Parallel()
	w, file := newWitness(t, ""), "members:\n"
	for i := range ringSize() {
		file += fmt.Sprintf("  %s: {command: MEMBER, provides: %[1]s, needs: %s}\n", ringName(i), ringName((i+1)%ringSize()))
	}
	u := bringUp(t, file, "WITNESS="+w.url)
	u.says("the stack s is running", ringName(ringSize()-1)+" * running")
	w.wantBarriers(t, ringSize())
	u.interrupt()
}

func TestUpStartsPlainProgramsAfterTheirNeedsAndStopsConsumersFirst(t *testing.T) {
	t.Parallel()
	var healthy atomic.Bool
	cloud := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !healthy.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer cloud.Close()
	u := bringUp(t, `
env: {GREETING: hello}
members:
  cloud: {provides: cloud, ready: {http: "${CLOUD}/health"}}
  port: {provides: port, ready: {tcp: `+cloud.Listener.Addr().String()+`}}
  db:
    command: 'trap "echo closing; exit" TERM; touch ready; sleep 600 & echo child $!; wait'
    provides: db
    needs: [cloud, port]
    ready: {command: [test, -f, ready]}
  schema: {command: 'printf "$GREETING from $SEGNO_MEMBER"', provides: schema, needs: db, ready: {after: exit}}
  api: {command: MEMBER, provides: api, needs: [schema, io]}
  proxy: {command: 'echo "to $SEGNO_SERVICE_API with $SEGNO_TOKEN"; exec sleep 600', needs: api, ready: {after: start}}
  io: {command: MEMBER, provides: io, needs: logging}
  errors: {command: MEMBER, provides: logging, needs: io}
`, "CLOUD="+cloud.URL)
	u.says("io * running", "errors * running", "port * running")
	view := u.api.untilStatus(protocol.StackStarting)
	if api := view.Members["api"]; api.State != protocol.MemberBlocked || api.Detail != "needs schema from schema" || len(u.pids("process")) != 2 {
		t.Fatalf("before the cloud is ready, api is %+v, and the processes are %v", api, u.pids("process"))
	}
	healthy.Store(true)
	u.says("the stack s is running", "proxy | to "+u.api.untilStatus(protocol.StackRunning).Members["api"].Instances[0].Address+" with member_")
	u.interrupt()
	u.saidInOrder("db * started", "schema * started", "schema | hello from schema\n", "api * started", "proxy * started",
		"proxy * stopped", "api * stopped", "db | closing", "db * stopped")
	u.saidInOrder("api * stopped", "io * stopped")
}

func TestUpRestartsByPolicy(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		s := startSystem(t)
		u := bringUp(t, `
policy: degraded
members:
  io: {command: MEMBER, provides: io, needs: logging, restart: on-failure, replicas: 2}
  errors: {command: MEMBER, provides: logging, needs: io}
  flaky: {command: echo trying; exit 3, optional: true, restart: "on-failure:2"}
`, "SEGNO_URL="+strings.Join(s.urls, ","))
		u.says("the stack s is degraded: flaky failed: exited with 3", "errors | heard: flaky failed")
		if tries := strings.Count(u.lines(), "flaky | trying"); tries != 3 {
			t.Errorf("a program with two restarts was tried %d times", tries)
		}
		if err := syscall.Kill(u.pids(`io\.2 \* started as process`)[0], syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		u.says("io.2 * starting again")
		view := s.until("the replica's return", func(view *protocol.Stack) bool {
			return len(view.Members["io"].Instances) == 2 && view.Members["io"].Failure == ""
		})
		u.says(view.Members["io"].Instances[0].Address, view.Members["io"].Instances[1].Address)
		if started := len(u.pids(`(?:io\.1|errors) \* started as process`)); started != 2 {
			t.Errorf("the others were started %d times", started)
		}
		u.interrupt()
		s.untilStatus(protocol.StackStopped)
	})
}

func TestOnStandbyTheRestRunAndTheOthersJoinWhenTheirProviderComes(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		s := startSystem(t)
		u := bringUp(t, `
policy: standby
timeout: 5s
members:
  ledger: {command: 'until test -f go; do sleep 0.1; done; exec `+program("member")+`', provides: ledger, needs: billing}
  billing: {command: MEMBER, provides: billing, needs: ledger}
  shop: {command: MEMBER}
`, "SEGNO_URL="+strings.Join(s.urls, ","))
		u.says("shop * running", "billing * standby; needs ledger from ledger")
		s.untilStatus(protocol.StackStandby)
		if err := os.WriteFile(filepath.Join(u.folder, "go"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		u.says("billing * running", "the stack s is running")
		if u.interrupt(); len(u.pids("process")) != 3 {
			t.Errorf("the processes were %v", u.pids("process"))
		}
	})
}

func TestUpGivesUpAllWhenOneFails(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ top, member, want string }{
		"it exits":          {"", "{command: exit 7}", "bad failed: exited with 7"},
		"it is no member":   {"", "{command: 'true'}", "give it a probe with ready"},
		"it isn't there":    {"", "{command: [./nothing], ready: {after: start}}", "bad failed: could not be started"},
		"its job fails":     {"", "{command: exit 2, ready: {after: exit}}", "bad failed: exited with 2"},
		"it is never ready": {"timeout: 3s", "{command: sleep 600, ready: {command: echo not yet; exit 1}}", "bad * is not ready: its probe exited with 1: not yet"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := bringUp(t, test.top+"\nmembers:\n  other: {command: sleep 600, ready: {after: start}}\n  bad: "+test.member)
			if u.exitCode() != 1 {
				t.Errorf("the exit code is %d", u.exitCode())
			}
			u.saidInOrder(test.want)
			u.saidInOrder("segno: the stack s has failed")
			u.wantNoOrphan()
		})
	}
}

func TestUpEndsWhenItsProgramsHave(t *testing.T) {
	t.Parallel()
	u := bringUp(t, `
members:
  first: {command: echo one, provides: a, ready: {after: exit}}
  second: {command: echo two, needs: a, ready: {after: start}}
`)
	if u.exitCode() != 0 {
		t.Errorf("the exit code is %d", u.exitCode())
	}
	u.saidInOrder("first | one", "second | two", "no process is left")
}

func TestUpLeavesNoOrphanWhenItIsKilled(t *testing.T) {
	t.Parallel()
	u := bringUp(t, `
members:
  stubborn: {command: 'trap "" TERM HUP; sleep 600 & echo child $!; wait', ready: {after: start}}
  io: {command: MEMBER}
`)
	u.says("the stack s is running", "stubborn | child")
	u.kill()
	if u.wantNoOrphan(); len(u.pids("(?:process|child)")) != 3 {
		t.Errorf("the processes were %v", u.pids("(?:process|child)"))
	}
}

func TestTheExampleStackServesACoffee(t *testing.T) {
	t.Parallel()
	file, err := os.ReadFile(filepath.Join(testenv.Root(), "examples/stack/stack.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	u := bringUp(t, strings.NewReplacer("go run .", program("stack"), "../cafe", filepath.Join(testenv.Root(), "examples/cafe")).Replace(string(file)))
	u.says("the stack cafe is running", "ERROR: this is only a test, from io", "kitchen 1 is open", "kitchen 2 is open")
	run := "/v1/runs/" + accepted[protocol.Run](t, u.api.post("/v1/runs", `{"flow": "coffee"}`)).ID.String()
	for _, step := range [][2]string{{"enterCafe", "1"}, {"orderCoffee", `"BLACK_COFFEE"`}, {"getSugarQuantity", "2"}, {"makePayment", "1"}, {"activateCafeMembership", "1"}, {"collectCoffee", "1"}} {
		eventually(t, step[0], func() bool { return u.api.post(run+"/tasks/"+step[0]+"/complete", `{"output": `+step[1]+`}`).ok() })
	}
	u.says("the bar does addSugar", "the till does generateReceipt")
	u.interrupt()
	u.saidInOrder("bar * stopped", "reporter * stopped")
}

func TestUpSaysWhyItStillWaits(t *testing.T) {
	t.Parallel()
	u := bringUp(t, `
members:
  db: {command: sleep 600, ready: {command: echo no such role; exit 2}}
  web: {command: sleep 600}
`)
	u.says("db * is not ready yet: its probe exited with 2: no such role", "web * has not announced itself yet; if it doesn't speak the protocol")
	u.interrupt()
}
