package stack

import (
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/segno-flow/segno/internal/spelling"
	"github.com/segno-flow/segno/protocol"
)

// Fault is a mistake in a definition, at a path of keys and indexes.
type Fault struct {
	Path    []string
	Message string
}

const (
	maxFaults   = 20
	maxLinks    = 50_000 // provides and needs, over all members
	minTimeout  = 100 * time.Millisecond
	minSilence  = 200 * time.Millisecond
	maxDuration = 30 * 24 * time.Hour
	nameRule    = "a name has up to 128 letters, digits, _, - and ., and doesn't begin with - or ."
)

var validName = regexp.MustCompile(`^\w[\w.-]{0,127}$`)

// CheckName refuses what can't be a stack's name.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return protocol.Errorf(protocol.Invalid, "%.128q can't be a stack's name: %s", name, nameRule)
	}
	return nil
}

type faults []Fault

func (f *faults) add(message string, path ...string) { *f = append(*f, Fault{path, message}) }

// Check returns the first mistakes of a definition.
func Check(spec protocol.StackSpec) []Fault {
	var found faults
	if err := spec.Policy.UnmarshalText([]byte(spec.Policy)); err != nil {
		found.add(err.Error(), "policy")
	}
	found.checkDuration("timeout", spec.Timeout, minTimeout)
	found.checkDuration("silence", spec.Silence, minSilence)
	links := 0
	for _, m := range spec.Members {
		links += len(m.Provides) + len(m.Needs)
	}
	switch {
	case len(spec.Members) == 0:
		found.add("the stack has no members", "members")
	case len(spec.Members) > protocol.MaxMembers:
		found.add(fmt.Sprintf("the stack has %d members, and the limit is %d", len(spec.Members), protocol.MaxMembers), "members")
	case links > maxLinks:
		found.add(fmt.Sprintf("the members provide and need %d services in all, and the limit is %d", links, maxLinks), "members")
	default:
		g := NewGraph(spec)
		for _, name := range g.Names {
			found.checkMember(g, name, spec.Policy)
		}
		found.checkCycles(g)
	}
	return found[:min(len(found), maxFaults)]
}

func (f *faults) checkDuration(key string, value protocol.Duration, least time.Duration) {
	if d := time.Duration(value); d != 0 && (d < least || d > maxDuration) {
		f.add(fmt.Sprintf("%s is %v, but must be from %v to 30 days", key, d, least), key)
	}
}

func (f *faults) checkMember(g *Graph, name string, policy protocol.StackPolicy) {
	m := g.Members[name]
	if !validName.MatchString(name) {
		f.add(fmt.Sprintf("%.128q can't be a member's name: %s", name, nameRule), "members", name)
		return
	}
	if m.Replicas < 0 || m.Replicas > protocol.MaxReplicas {
		f.add(fmt.Sprintf("%s has %d replicas, but may have from 1 to %d", name, m.Replicas, protocol.MaxReplicas), "members", name, "replicas")
	}
	for i, service := range slices.Concat(m.Provides, m.Needs) {
		path := []string{"members", name, "provides", strconv.Itoa(i)}
		if i >= len(m.Provides) {
			path = []string{"members", name, "needs", strconv.Itoa(i - len(m.Provides))}
		}
		switch {
		case len(*f) >= maxFaults:
			return
		case !validName.MatchString(service):
			f.add(fmt.Sprintf("%.128q can't be a service's name: %s", service, nameRule), path...)
		case len(g.Providers[service]) == 0 && policy != protocol.PolicyStandby: // there, a provider may be defined later
			f.add(fmt.Sprintf("%s needs %s, which no member provides; %s", name, service, g.hintFor(service)), path...)
		}
	}
}

func (g *Graph) hintFor(service string) string {
	if _, isMember := g.Members[service]; isMember {
		return fmt.Sprintf("needs names services, so give the member %s provides: [%s]", service, service)
	}
	return didYouMean(service, maps.Keys(g.Providers), "add it to a member's provides")
}

func didYouMean(name string, known iter.Seq[string], otherwise string) string {
	if best := spelling.Closest(name, known); best != "" {
		return "did you mean " + best + "?"
	}
	return otherwise
}

func (f *faults) checkCycles(g *Graph) {
	for _, group := range g.Groups() {
		at := slices.IndexFunc(group.Members, func(name string) bool { return g.Members[name].Plain })
		if !group.Cycle || at < 0 || len(*f) >= maxFaults {
			continue
		}
		plain := group.Members[at]
		f.add(fmt.Sprintf("%s is a plain program, which starts only once its needs run, but it is in the cycle %s; "+
			"drop one of these needs, or make it speak the protocol", plain, strings.Join(g.cycleThrough(plain), " -> ")), "members", plain, "needs")
	}
}
