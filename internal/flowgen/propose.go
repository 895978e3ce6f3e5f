package flowgen

import (
	"fmt"
	"math/rand/v2"
	"strings"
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

	beside    [2]int // the range of tasks in the later lanes of the parallel step that is being written
	afterTask bool   // the step before probably has an outcome

	compensators int
}

func propose(rng *rand.Rand) []line {
	p := &proposal{Rand: rng}
	count := 3 + min(p.IntN(20), p.IntN(26))
	for range count {
		p.kinds = append(p.kinds, p.pick("customer", "customer", "sync", "worker", "worker", "async", "async"))
	}
	p.timed = make([]bool, count)
	p.chain(count, 0, false)
	chain := p.lines

	p.lines = []line{{"flow generated"}}
	for i := range count {
		p.declare(i)
	}
	for i := range p.compensators {
		p.declareCompensator(i)
	}
	p.lines = append(p.lines, chain...)
	p.configure()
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
	case kind != "customer":
		options = fmt.Sprintf(`queue = "q%d", `, p.IntN(3))
	case p.chance(20):
		options = `role = "staff", `
	}
	if kind != "customer" && p.chance(50) {
		options += fmt.Sprintf("retries = %d, backoff = %s, ", p.IntN(3), p.pick("500ms", "1s", "5s"))
	}
	p.open(kind + " " + name + "(" + strings.TrimSpace(options))
}

func (p *proposal) declare(i int) {
	p.head(task(i), p.kinds[i])
	if p.timed[i] && p.chance(70) || p.chance(8) {
		p.write("timeout = " + p.pick("5s", "45s", "2m", "10m") + ",")
	}
	if p.chance(30) {
		shared := p.IntN(min(p.compensators+1, 3))
		p.compensators = max(p.compensators, shared+1)
		p.write(fmt.Sprintf("compensate = c%d,", shared))
	} else if p.chance(30) {
		p.write("onResume = rerun,")
	}
	if p.chance(35) {
		p.write(p.reading("input = `%s`,", p.near(i))...)
	}
	p.close()
}

// reading gives a bold way to read a task, then one that always passes.
func (p *proposal) reading(format string, read int) line {
	name := task(read)
	bold, careful := name+".n + 1", name+"?.n"
	switch p.IntN(4) {
	case 0:
		bold = careful
	case 1:
		bold = fmt.Sprintf("%s.n, error: errors.%s?.code", name, p.anyTask())
	}
	if p.kinds[read] == "async" {
		careful = "errors." + name + "?.code"
	}
	return line{fmt.Sprintf(format, "{n: "+bold+"}"), fmt.Sprintf(format, "{n: "+careful+"}")}
}

func (p *proposal) declareCompensator(i int) {
	name := fmt.Sprint("c", i)
	p.head(name, p.pick("worker", "worker", "sync", "customer", "async"))
	if p.chance(35) {
		p.write("input = `" + p.pick("{undoes: undoes, n: "+p.anyTask()+"?.n}", p.anyTask()) + "`,")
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
	if p.chance(35) {
		p.write(p.reading("configureOutput(`%s`)", p.IntN(count))...)
	}
}
