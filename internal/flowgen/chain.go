package flowgen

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
		for count -= size; depth < maxDepth && p.chance(18); {
			handler := min(count, p.IntN(3))
			p.guard(first, handler, depth)
			count -= handler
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
	case count <= 1 && (shape > 1 || depth >= maxDepth):
		p.open(dot + "next(")
		if p.placed += count; count == 1 {
			p.write(task(first) + ",")
		} else {
			p.write("skip,")
		}
	case shape%2 == 0:
		p.decision(dot, count, depth)
	case shape == 9:
		p.open(dot + "next(")
		p.chain(count, depth+1, false)
		p.end()
	default:
		p.open(dot + "parallel(")
		for _, share := range p.split(count, 2+p.IntN(2)) {
			p.chain(share, depth+1, p.chance(10))
			p.end()
		}
	}
	p.dependencies(first)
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
	ways := line{start, start + "on = `" + read + ".outcome`,", start + "on = `" + read + "?.outcome ?? \"A\"`,", start + "on = `\"B\"`,"}
	p.open(ways[p.IntN(2):]...)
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
	p.chain(count, depth+1, true)
	p.close()
}

// dependencies sometimes gives a dependsOn to the step whose tasks start at first.
func (p *proposal) dependencies(first int) {
	if !p.chance(35) {
		return
	}
	target := p.near(first)
	if later := len(p.kinds) - p.placed; later > 0 && p.indent > 1 && p.chance(40) {
		target = task(p.placed + p.IntN(min(later, 3)))
	}
	ways := line{"dependsOn = [" + target + ", " + p.near(first) + "],", "dependsOn = " + target + ",", ""}
	p.write(ways[min(p.IntN(4), 1):]...)
}
