//go:build unix

package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/segno-flow/segno/internal/testenv"
	"github.com/segno-flow/segno/protocol"
)

// poolScript appends to a log that all workers share, so its lines are in the order of events. The first attempt at
// a task whose input is true kills its own worker with kill -9, and with it the worker's other task.
const poolScript = `
note() { echo "$1 $SEGNO_RUN $SEGNO_TASK $SEGNO_ATTEMPT $WORKER" >> "$LOG"; }
note began
read -r deadly
if [ "$deadly $SEGNO_ATTEMPT" = "true 1" ]; then note killed; kill -9 $PPID; sleep 600; fi
note ended
echo "$WORKER/$SEGNO_ATTEMPT"`

const tasksInARun = 50

var fullPool = flag.Bool("full-pool", false, "have 50 competing workers do 100,000 tasks, which takes some minutes")

func poolFlow() string {
	flow, names := "flow pool\n", []string{}
	for i := range tasksInARun {
		names = append(names, fmt.Sprint("t", i))
		flow += fmt.Sprintf("worker t%d(queue = pool, input = `input == %[1]d`, retries = 20, backoff = 1ms)\n", i)
	}
	return flow + "parallel(" + strings.Join(names, ", ") + ")"
}

func TestCompetingWorkersHoldATaskOneAtATime(t *testing.T) {
	workers, runs, kills, lease := 8, 20, 4, "3s"
	if *fullPool {
		workers, runs, kills, lease = 50, 2000, 100, "15s"
	} else if testenv.Long() {
		workers, runs, kills, lease = 16, 60, 10, "5s"
	}
	onEachStore(t, func(t *testing.T) {
		s := startSystem(t, "--lease", lease)
		s.deploy(poolFlow())
		var started []*run
		for i := range runs {
			deadlyTask := -1
			if i%(runs/kills) == 0 {
				deadlyTask = i % tasksInARun
			}
			started = append(started, s.startWith(fmt.Sprintf(`{"flow": "pool", "input": %d}`, deadlyTask)))
		}
		began := time.Now()
		p := &workerPool{api: s.api, log: filepath.Join(t.TempDir(), "log")}
		p.finishAll(workers)
		took := time.Since(began)

		log := readPoolLog(t, p.log)
		lapsed := 0
		for _, r := range started {
			lapsed += log.audit(s.open(r.ID))
		}
		// A deadly task's first attempt may itself be lost to another's kill.
		if len(log.attempts) != runs*tasksInARun || len(log.killed) < kills/2 || len(log.killed) != p.hired-workers {
			t.Errorf("the log has %d tasks and %d kills, and %d workers were replaced", len(log.attempts), len(log.killed), p.hired-workers)
		}
		t.Logf("%d workers did %d tasks in %v; %d were killed, which lost %d attempts",
			workers, len(log.attempts), took.Round(time.Second), len(log.killed), lapsed)
	})
}

type workerPool struct {
	*api
	log   string
	hired int
}

func (p *workerPool) hire() *process {
	p.hired++
	name := fmt.Sprint("w", p.hired)
	return p.work("pool", []string{"WORKER=" + name, "LOG=" + p.log}, shell(poolScript, "--name", name, "--concurrency", "2")...)
}

// finishAll keeps so many workers alive until no run is left.
func (p *workerPool) finishAll(size int) {
	workers := make([]*process, size)
	for i := range workers {
		workers[i] = p.hire()
	}
	logged, lastProgress := int64(0), time.Now()
	for tick := time.Tick(200 * time.Millisecond); len(p.list("status=running&limit=1").Runs) > 0; <-tick {
		for i, worker := range workers {
			select {
			case <-worker.exited:
				workers[i] = p.hire()
			default:
			}
		}
		if info, err := os.Stat(p.log); err == nil && info.Size() > logged {
			logged, lastProgress = info.Size(), time.Now()
		} else if time.Since(lastProgress) > patience {
			p.t.Fatal("the workers make no progress")
		}
	}
	for _, worker := range workers {
		worker.kill()
	}
}

type loggedAttempt struct {
	number int
	worker string
	ended  bool
}

type poolLog struct {
	attempts map[string][]loggedAttempt // by run and task
	killed   map[string]bool
}

// readPoolLog checks that a task began only when no living worker held it, and ended only in its holder's hands.
func readPoolLog(t *testing.T, path string) poolLog {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	log := poolLog{map[string][]loggedAttempt{}, map[string]bool{}}
	for line := range strings.Lines(string(text)) {
		var event, run, task string
		var attempt loggedAttempt
		if _, err := fmt.Sscan(line, &event, &run, &task, &attempt.number, &attempt.worker); err != nil {
			t.Fatalf("%v in %q", err, line)
		}
		earlier := log.attempts[run+" "+task]
		switch last := len(earlier) - 1; {
		case event == "began" && (last < 0 || log.killed[earlier[last].worker] && earlier[last].number < attempt.number):
			log.attempts[run+" "+task] = append(earlier, attempt)
		case event == "began" || last < 0 || earlier[last] != attempt:
			t.Fatalf("two workers held one task: %q came after %+v", line, earlier)
		case event == "killed":
			log.killed[attempt.worker] = true
		default:
			earlier[last].ended = true
		}
	}
	return log
}

// audit checks a run's history against the log, and counts the attempts that were lost.
func (log poolLog) audit(r *run) (lapsed int) {
	if r.Status != protocol.Completed || len(r.Tasks) != tasksInARun {
		r.t.Fatalf("run %s is %s with %d tasks: %v", r.ID, r.Status, len(r.Tasks), r.Error)
	}
	events := map[string][]protocol.Event{}
	for _, event := range r.history() {
		events[event.Task] = append(events[event.Task], event)
	}
	for name, task := range r.Tasks {
		attempts := log.attempts[r.ID.String()+" "+name]
		if problem := log.contradiction(attempts, events[name], task); problem != "" {
			r.t.Fatalf("%s of run %s: %s\nlog: %+v\nhistory: %+v", name, r.ID, problem, attempts, events[name])
		}
		lapsed += task.Attempt - 1
	}
	return lapsed
}

func (log poolLog) contradiction(attempts []loggedAttempt, events []protocol.Event, task protocol.Task) string {
	var holder string
	var claims []loggedAttempt
	var accepted []string
	for _, event := range events {
		switch event.Type {
		case protocol.EventTaskClaimed:
			if holder != "" || len(accepted) > 0 {
				return "it was claimed while it was held or done"
			}
			holder, claims = event.Actor, append(claims, loggedAttempt{number: event.Attempt, worker: event.Actor})
		case protocol.EventAttemptFailed:
			if event.Error.Code != protocol.CodeLeaseLapsed || !log.killed[holder] {
				return "a living worker lost it"
			}
			holder = ""
		case protocol.EventTaskDone:
			accepted = append(accepted, string(event.Output))
		}
	}
	for _, attempt := range attempts {
		if !slices.Contains(claims, loggedAttempt{number: attempt.number, worker: attempt.worker}) {
			return "a worker did it without a claim"
		}
	}
	if len(attempts) == 0 {
		return "no worker did it"
	}
	last := attempts[len(attempts)-1]
	if want := quoted(fmt.Sprint(last.worker, "/", last.number)); !last.ended || !slices.Equal(accepted, []string{want}) || string(task.Output) != want {
		return "the last attempt's result is not the only one accepted"
	}
	return ""
}
