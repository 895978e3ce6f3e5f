package flowgen

import "fmt"

const maxDepth = 4

// chain writes steps that place exactly count tasks. If mayEnd, it sometimes ends the run.
func (p *proposal) chain(count, depth int, mayEnd bool) {
	ends := mayEnd && p.chance(20)
	if count == 0 && !ends {
		p.write("skip")
		return
	}
	dot := ""
	for ; count > 0; dot = "." {
		first, size := p.placed, 1
		if depth < maxDepth && p.chance(45) {
			size += p.IntN(min(count, 8))
		} else if p.chance(5) {
			size = 0
		}
		p.step(dot, size, depth)
		for count -= size; depth < maxDepth && p.chance(22); {
			inner := min(count, p.IntN(3))
			if p.chance(40) {
				inner = min(count, max(inner, 1))
				p.meanwhile(inner, depth)
			} else {
				p.guard(first, inner, depth)
			}
			count -= inner
		}
		if p.chance(10) {
			p.goBack(".")
		}
	}
	if ends {
		p.open(dot + "next(")
		p.write(p.pick(`finish("EARLY"),`, `abort("given up"),`))
		p.dependencies(p.placed)
		p.close()
	}
}

func (p *proposal) step(dot string, count, depth int) {
	first := p.placed
	switch shape := p.IntN(10); {
	case count <= 1 && (shape > 0 || depth >= maxDepth-1):
		p.open(dot + "next(")
		if p.placed += count; count == 1 {
			p.write(task(first) + ",")
			p.afterTask = true
		} else {
			p.write("skip,")
		}
	case shape%2 == 0:
		p.decision(dot, count, depth)
	case shape == 9:
		p.open(dot + "next(")
		p.chain(count, depth+1, false)
		p.end()
	case count > 1 && p.chance(40):
		p.race(dot, count, depth)
		return
	default:
		p.open(dot + "parallel(")
		shares := p.split(count, 2+p.IntN(2))
		outer := p.beside
		for _, share := range shares {
			p.beside = [2]int{p.placed + share, first + count}
			p.chain(share, depth+1, p.chance(10))
			p.end()
		}
		p.beside, p.afterTask = outer, false
	}
	p.dependencies(first)
	p.close()
}

func (p *proposal) race(dot string, count, depth int) {
	first, outer := p.placed, p.beside
	p.open(dot + "race(")
	lanes := min(count, 2+p.IntN(2))
	for _, share := range p.split(count-lanes, lanes) {
		p.beside = [2]int{p.placed + share + 1, first + count}
		p.chain(share+1, depth+1, p.chance(30))
		p.end()
	}
	p.beside, p.afterTask, p.raced = outer, false, true
	p.dependencies(first)
	if p.close(); p.chance(40) {
		p.open(".decisionBranch("+task(first)+" = skip,", ".decisionBranch(on = `1`,")
		p.write("else = " + p.pick("skip", "skip", `finish("LOST")`))
		p.close()
	}
}

func (p *proposal) meanwhile(count, depth int) {
	after := p.afterTask
	p.open(".meanwhile(")
	p.afterTask = false
	p.chain(count, depth+1, p.chance(30))
	p.afterTask = after
	p.close()
}

// goBack resets to a task if its outcome is C, which is rare enough for the loop to end.
func (p *proposal) goBack(dot string) {
	to, plain := p.near(p.placed), dot+"next(skip,"
	if !p.hasOutcome(to) || p.kinds[to] == "subflow" { // whose outcome may never change
		p.open(plain)
	} else {
		p.open(fmt.Sprintf("%sdecisionBranch(on = `%s?.outcome`, C = resetTo(%[2]s, note = `%[2]s?.n`), else = skip,", dot, task(to)), plain)
	}
	p.close()
}

func (p *proposal) split(count, ways int) []int {
	shares := make([]int, ways)
	for range count {
		shares[p.IntN(ways)]++
	}
	return shares
}

func (p *proposal) decision(dot string, count, depth int) {
	start, read := dot+"decisionBranch(", p.near(p.placed)
	ways := line{start + "on = `" + p.field(read, "outcome") + " ?? \"A\"`,", start + "on = `\"B\"`,"}
	if !p.raced && (p.afterTask && p.chance(75) || p.chance(8)) {
		ways = append(line{start}, ways...)
	} else if p.hasOutcome(read) && p.chance(20) {
		ways = append(line{start + "on = `" + task(read) + ".outcome`,"}, ways...)
	}
	p.open(ways...)
	labels := []string{"A", "B", "else"}
	switch p.IntN(8) {
	case 0, 1:
		labels = []string{"A", "B", "C"}
	case 2, 3:
		labels = []string{"A", "else"}
	case 4:
		labels = []string{"B", "A"} // C fails the decision
	}
	for i, share := range p.split(count, len(labels)) {
		p.write(labels[i] + " =")
		p.chain(share, depth+1, true)
		p.end()
	}
}

// guard guards the tasks from first on, with a handler of count tasks.
func (p *proposal) guard(first, count, depth int) {
	kind := p.pick("onFailure", "onFailure", "onTimeout")
	for i := first; i < p.placed && kind == "onTimeout"; i++ {
		p.timed[i] = true
	}
	p.open("." + kind + "(")
	if p.afterTask = false; count == 0 && p.chance(40) {
		p.goBack("")
	} else {
		p.chain(count, depth+1, true)
	}
	p.close()
}

// dependencies sometimes gives a dependsOn to the step whose tasks start at first.
func (p *proposal) dependencies(first int) {
	if !p.chance(30) || first == 0 && p.beside[0] == p.beside[1] {
		return
	}
	target := task(p.near(first))
	if from, to := p.beside[0], p.beside[1]; from < to && (first == 0 || p.chance(50)) {
		target = task(from + p.IntN(to-from))
	}
	if p.chance(25) {
		target = "[" + target + ", " + task(p.near(first)) + "]"
	}
	p.write("dependsOn = "+target+",", "")
}
