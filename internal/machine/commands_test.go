package machine

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// command is a verb, words such as a task's name, "final" or "revision=1", and last a payload after " = ".
// It is for the run that was started, or after "@2" for the first child.
type command struct {
	run     int
	verb    string
	words   []string
	payload []byte
}

func parseCommand(line string) command {
	line, payload, _ := strings.Cut(line, " = ")
	words := strings.Fields(line)
	run := 1
	if id, err := strconv.Atoi(strings.TrimPrefix(words[0], "@")); err == nil {
		run, words = id, words[1:]
	}
	return command{run: run, verb: words[0], words: words[1:], payload: []byte(payload)}
}

func (c command) has(word string) bool { return slices.Contains(c.words, word) }

func (c command) option(name string) string {
	for _, word := range c.words {
		if value, ok := strings.CutPrefix(word, name+"="); ok {
			return value
		}
	}
	return "0"
}

func (c command) person(option string) string { return strings.TrimPrefix(c.option(option), "0") }

var commands = map[string]func(*player, command) error{
	"start":    (*player).start,
	"show":     (*player).show, // the run, and the tasks named or else all
	"wait":     (*player).wait,
	"resume":   func(p *player, _ command) error { return p.turn.Resume() },
	"cancel":   func(p *player, _ command) error { return p.turn.Cancel() },
	"retry":    func(p *player, _ command) error { return p.turn.Retry() },
	"pause":    func(p *player, _ command) error { return p.turn.Pause() },
	"continue": func(p *player, _ command) error { return p.turn.Continue() },
	"override": func(p *player, c command) error {
		return p.turn.Override(protocol.CompleteRequest{Task: c.words[0], Revision: p.number(c, "revision"), Output: c.payload})
	},
	"skip": func(p *player, c command) error { return p.turn.Skip(c.words[0]) },
	"assign": func(p *player, c command) error {
		return p.turn.Assign(protocol.AssignRequest{
			Do: protocol.Assignment(c.words[0]), Task: c.words[1], Revision: p.number(c, "revision"), To: c.person("to"), From: c.person("from"),
		})
	},
	"complete": func(p *player, c command) error {
		return p.turn.Complete(protocol.CompleteRequest{Task: c.words[0], Revision: p.number(c, "revision"), Output: c.payload})
	},
	"signal": func(p *player, c command) error { // TASK [id=ID]
		return p.turn.Signal(protocol.SignalRequest{Task: c.words[0], ID: strings.TrimPrefix(c.option("id"), "0"), Output: c.payload})
	},
	"reset": func(p *player, c command) error {
		return p.turn.Reset(protocol.ResetRequest{To: c.words[0], Revision: p.number(c, "revision"), Force: c.has("force"), Output: c.payload})
	},

	// What workers do. A result is for the task's latest claim, or with "claim=1" for its first.
	"claim":   (*player).claim,
	"succeed": (*player).succeed,
	"fail":    (*player).fail, // TASK CODE [final] [unusable] [after=DURATION]
	"sent":    func(p *player, c command) error { return p.report(c, Result{Sent: true}) },
	"do":      claimAnd((*player).succeed),
	"botch":   claimAnd((*player).fail),
	"lapse": func(p *player, c command) error {
		p.turn.Lapse(p.node(c))
		return nil
	},
	"interrupt": func(p *player, c command) error {
		p.turn.Interrupt(p.node(c))
		return nil
	},
}

func claimAnd(report func(*player, command) error) func(*player, command) error {
	return func(p *player, c command) error {
		if err := p.claim(c); err != nil {
			p.Fatal(err)
		}
		return report(p, c)
	}
}

func (p *player) number(c command, option string) int {
	n, err := strconv.Atoi(c.option(option))
	if err != nil {
		p.Fatal(err)
	}
	return n
}

func (p *player) duration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	if err != nil {
		p.Fatal(err)
	}
	return d
}

func (p *player) node(c command) flow.NodeID {
	if c.words[0] == protocol.NoticeTask {
		return p.turn.noticeNode()
	}
	id, err := p.turn.find(c.words[0])
	if err != nil {
		p.Fatal(err)
	}
	return id
}

func (p *player) start(c command) error {
	p.members = nil
	p.turn.Now = At(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
	origin := Origin{Priority: -1}
	if c.has("notify") {
		origin.Notify = "endings"
	}
	p.create(p.first, origin, c.payload)
	return nil
}

func (p *player) show(c command) error {
	view, names := p.turn.View(), c.words
	if len(names) == 0 {
		names = slices.SortedFunc(maps.Keys(view.Tasks), func(a, b string) int { return view.Tasks[a].Order - view.Tasks[b].Order })
	}
	p.printf("%s", describeRun(view))
	for _, name := range names {
		p.printf("  %s", describeTask(name, view.Tasks[name]))
	}
	return nil
}

func (p *player) wait(c command) error {
	p.turn.Now = p.turn.Now.Add(p.duration(c.words[0]))
	for _, m := range p.members {
		p.turnTo(m)
		p.turn.Tick()
		p.endTurn("wait")
	}
	return nil
}

func (p *player) claim(c command) error {
	id := p.node(c)
	attempt, ok := p.turn.Claim(id, p.queued[id], 7)
	if !ok {
		return conflict("%s is not in its queue", c.words[0])
	}
	p.leases[id] = false
	p.attempts[c.words[0]] = append(p.attempts[c.words[0]], attempt)
	p.printf("  %s", describeClaim(p.turn.Assignment(id)))
	return nil
}

func (p *player) succeed(c command) error { return p.report(c, Result{Output: c.payload}) }

func (p *player) fail(c command) error {
	failure := &protocol.Failure{Code: c.words[1], Final: c.has("final"), RetryAfter: protocol.Duration(p.duration(c.option("after")))}
	return p.report(c, Result{Error: failure, Unusable: c.has("unusable")})
}

func (p *player) report(c command, result Result) error {
	attempts, events := p.attempts[c.words[0]], len(p.history)
	if n := p.number(c, "claim"); n > 0 {
		attempts = attempts[:n]
	}
	if !p.turn.Report(attempts[len(attempts)-1], result) {
		return conflict("the result is stale")
	}
	if len(p.history) == events {
		p.printf("(accepted)")
	}
	return nil
}
