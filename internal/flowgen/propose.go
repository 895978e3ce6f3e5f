package flowgen

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/segno-flow/segno/flow"
)

// proposal writes a flow with each doubtful part on a line of its own. The tasks of the chain are t0, t1 and so
// on in the order of the text, and the compensating ones c0 to c2.
type proposal struct {
	*rand.Rand
	lines  []line
	kinds  []string
	placed int
	timed  []bool // the task stands under onTimeout
	indent int
	child  string // the flow of its subflows
	lists  []bool // the task has each
	raced  bool   // a race comes before, whose outcome is no A, B or C

	beside    [2]int // the range of tasks in the later lanes of the parallel step that is being written
	afterTask bool   // the step before probably has an outcome

	compensators int
}

func propose(rng *rand.Rand, name, child string, count int) []line {
	p := &proposal{Rand: rng, child: child}
	for range count {
		kind := p.pick("customer", "customer", "sync", "worker", "worker", "async", "async")
		if rare := p.pick("timer", "signal", "subflow"); p.chance(22) && (rare != "subflow" || child != "") {
			kind = rare
		}
		p.kinds, p.lists = append(p.kinds, kind), append(p.lists, p.chance(10))
	}
	p.timed = make([]bool, count)
	p.chain(count, 0, false)
	chain := p.lines

	p.lines = []line{{"flow " + name}}
	for i := range count {
		p.declare(i)
	}
	for i := range p.compensators {
		p.declareCompensator(i)
	}
	p.lines = append(p.lines, chain...)
	p.configure()
	if name != "generated" {
		first := p.field(0, "outcome")
		p.write("configureOutput(`{outcome: " + first + ` ?? "A", n: ` + p.field(0, "n") + " ?? 0}`)")
	} else if p.chance(35) {
		p.write(p.reading("configureOutput(`%s`)", p.IntN(count))...)
	}
	return p.lines
}

func (p *proposal) pick(texts ...string) string { return texts[p.IntN(len(texts))] }

func (p *proposal) chance(percent int) bool { return p.IntN(100) < percent }

func (p *proposal) write(texts ...string) {
	for i := range texts {
		if texts[i] != "" {
			texts[i] = strings.Repeat("  ", p.indent) + texts[i]
		}
	}
	p.lines = append(p.lines, texts)
}

func (p *proposal) open(texts ...string) {
	p.write(texts...)
	p.indent++
}

func (p *proposal) close() {
	p.indent--
	p.write(")")
}

// end adds a comma to what was written last.
func (p *proposal) end() { p.lines[len(p.lines)-1][0] += "," }

func task(i int) string { return fmt.Sprint("t", i) }

func (p *proposal) anyTask() string { return task(p.IntN(len(p.kinds))) }

// field reads a field of a task's output, or of its first item's, and allows for null.
func (p *proposal) field(i int, name string) string {
	if p.lists[i] {
		return task(i) + "?.[0]?." + name
	}
	return task(i) + "?." + name
}

// hasOutcome reports whether a task's output is an object.
func (p *proposal) hasOutcome(i int) bool { return !p.lists[i] && p.kinds[i] != "timer" }

// near picks a task that is mostly a little before the given one, and sometimes anywhere.
func (p *proposal) near(i int) int {
	if i == 0 || p.chance(8) {
		return p.IntN(len(p.kinds))
	}
	return i - 1 - p.IntN(min(i, 4))
}

func (p *proposal) head(name, kind string) {
	options := ""
	switch {
	case kind == "sync", kind == "async" && p.chance(25):
		options = `call = "POST svc/` + name + `", `
	case kind == "async" && p.chance(33):
		options = `publish = "tasks.` + name + `", `
	case kind == "timer":
		options = p.pick("after = 1s, ", "after = 4s, ", "after = 20s, ", "at = `now() + duration(\"2s\")`, ", "at = `\"2020-01-01\"`, ")
	case kind == "subflow":
		options = "flow = " + p.child + ", "
	case kind == "signal":
	case kind != "customer":
		options = fmt.Sprintf(`queue = "q%d", `, p.IntN(3))
	case p.chance(45):
		options = `role = "staff", `
	}
	if flow.Kind(kind).Queued() && p.chance(50) {
		options += fmt.Sprintf("retries = %d, backoff = %s, ", p.IntN(3), p.pick("500ms", "1s", "5s"))
	}
	p.open(kind + " " + name + "(" + strings.TrimSpace(options))
}

func (p *proposal) declare(i int) {
	p.head(task(i), p.kinds[i])
	if strings.Contains(p.lines[len(p.lines)-1][0], "role =") {
		p.declareNotBy(i)
	}
	if p.lists[i] {
		p.declareList(i)
	}
	if p.kinds[i] == "timer" {
		p.close()
		return
	}
	if p.timed[i] && p.chance(70) || p.chance(8) {
		p.write("timeout = " + p.pick("5s", "45s", "2m", "10m") + ",")
	}
	if p.chance(30) {
		shared := p.IntN(min(p.compensators+1, 3))
		p.compensators = max(p.compensators, shared+1)
		p.write(fmt.Sprintf("compensate = c%d,", shared))
	} else {
		if p.chance(15) {
			p.write(fmt.Sprintf("until = `%s.outcome != \"B\"`, max = %d,", task(i), 2+p.IntN(4)))
		}
		if p.chance(30) && p.kinds[i] != "signal" {
			p.write("onResume = rerun,")
		}
	}
	switch {
	case p.kinds[i] == "signal":
	case p.lists[i] && p.chance(30):
		p.write("input = `{n: item}`,")
	case p.chance(35):
		p.write(p.reading("input = `%s`,", p.near(i))...)
	}
	p.close()
}

// declareNotBy keeps a task of staff from whoever did some of the other people's tasks.
func (p *proposal) declareNotBy(i int) {
	var others []string
	for other, kind := range p.kinds {
		if kind == "customer" && other != i && p.chance(60) {
			others = append(others, task(other))
		}
	}
	if len(others) > 0 {
		p.write("notBy = [" + strings.Join(others, ", ") + "],")
	}
}

// declareList sometimes makes a list whose length and first item change with the output of another task.
func (p *proposal) declareList(i int) {
	fixed, read := "each = `"+p.pick("[]", "[1]", "[1, 2]", "[1, 2, 3]", "[1, 2, 3]")+"`,", p.near(i)
	if p.chance(40) {
		p.write(fmt.Sprintf("each = `%s == \"B\" ? [1] : [%s, 2, 3]`,", p.field(read, "outcome"), p.field(read, "n")), fixed)
	} else {
		p.write(fixed)
	}
	if p.chance(60) {
		p.write(fmt.Sprintf("limit = %d,", 1+p.IntN(2)))
	}
}

// reading gives a bold way to read a task, then one that always passes.
func (p *proposal) reading(format string, read int) line {
	name := task(read)
	bold, careful := name+".n + 1", p.field(read, "n")
	switch p.IntN(4) {
	case 0:
		bold = careful
	case 1:
		bold = fmt.Sprintf("%s.n, error: errors.%s?.code", name, p.anyTask())
	}
	if !p.hasOutcome(read) {
		bold = careful
	}
	if p.kinds[read] == "async" {
		careful = "errors." + name + "?.code"
	}
	return line{fmt.Sprintf(format, "{n: "+bold+"}"), fmt.Sprintf(format, "{n: "+careful+"}")}
}

func (p *proposal) declareCompensator(i int) {
	name := fmt.Sprint("c", i)
	kind := p.pick("worker", "worker", "sync", "customer", "async")
	if p.child != "" && p.chance(8) {
		kind = "subflow"
	}
	p.head(name, kind)
	if p.chance(35) {
		p.write("input = `" + p.pick("{undoes: undoes, of: "+p.anyTask()+"}", p.anyTask()) + "`,")
	}
	p.close()
}

func (p *proposal) configure() {
	count := len(p.kinds)
	if p.chance(40) {
		p.write("configureCheckpoints(" + p.anyTask() + ")")
	}
	for range p.IntN(4) {
		from := 1 + p.IntN(count-1)
		to := task(p.IntN(from))
		if p.chance(30) {
			to = "[" + to + ", " + task(p.near(from)) + "]"
		}
		p.write(fmt.Sprintf("configureResetTasks(fromTask = %s, toTask = %s)", task(from), to), "")
	}
	for range p.IntN(3) {
		p.write("configureNonResettableTasks(" + p.anyTask() + ")")
	}
}
