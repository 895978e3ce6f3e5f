// Package flowgen writes random flows for simulations and property tests.
//
// It proposes dependencies, reads and resets with little care, and takes back only those that the checks refuse.
// So what comes out is bounded by the checks themselves, not by a second idea of what is safe.
package flowgen

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/segno-flow/segno/flow"
)

// Source returns the text of a flow named "generated" that passes [flow.Compile]. It has 3 to 25 tasks and no forms.
//
// It expects every output to be {"outcome": "A", "B" or "C", "n": integer}, and reads nothing of the run's input.
// It calls the service "svc", may publish, and its queues are "q0" to "q2". Its subflows are those of [Children].
func Source(rng *rand.Rand) string {
	return settle(propose(rng, "generated", "child", 3+min(rng.IntN(20), rng.IntN(26))))
}

// Children returns the small flows "child" and "grandchild". Their outputs are like those of tasks.
func Children(rng *rand.Rand) []string {
	return []string{settle(propose(rng, "child", "grandchild", 2+rng.IntN(3))), settle(propose(rng, "grandchild", "", 2+rng.IntN(2)))}
}

// settle takes back what the checks refuse.
func settle(lines []line) string {
	for {
		source := join(lines)
		f, err := flow.Parse("generated.flow", []byte(source))
		if err == nil {
			_, err = flow.Compile(f)
		}
		problems, refused := errors.AsType[flow.Problems](err)
		if !refused {
			return source
		}
		if changed, again := retreat(lines, problems); !changed {
			panic(fmt.Sprintf("flowgen: the checks refuse a flow that has nothing left to take back:\n%s\n%v", source, err))
		} else if !again {
			return join(lines)
		}
	}
}

// line is one line of a flow, followed by ever safer texts to put in its place.
type line []string

func join(lines []line) string {
	var text strings.Builder
	for _, l := range lines {
		if l[0] != "" {
			text.WriteString(l[0])
			text.WriteByte('\n')
		}
	}
	return text.String()
}

// retreat moves each refused line on to its next text. It reports whether any had one, and whether the flow must
// be checked again, which only a change to the chain calls for.
func retreat(lines []line, problems flow.Problems) (changed, again bool) {
	refused := map[int]bool{}
	for _, p := range problems {
		refused[p.Pos.Line] = true
	}
	number := 0
	for i, l := range lines {
		if l[0] == "" {
			continue
		}
		if number++; refused[number] && len(l) > 1 {
			lines[i], changed = l[1:], true
			again = again || strings.Contains(l[0], "dependsOn") || strings.Contains(l[0], "decisionBranch")
		}
	}
	return changed, again
}
