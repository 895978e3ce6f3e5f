package stackfile

import (
	"cmp"
	"net/url"
	"runtime"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/segno-flow/segno/internal/supervise"
	"github.com/segno-flow/segno/internal/yamlfile"
)

// Command is a program and its arguments. One that is written as a line, and not as a list, goes to the shell.
type Command []string

// UnmarshalYAML implements [yaml.Unmarshaler].
func (c *Command) UnmarshalYAML(node *yaml.Node) error {
	switch {
	case node.Kind != yaml.ScalarNode:
		return node.Decode((*[]string)(c))
	case strings.TrimSpace(node.Value) == "":
	case runtime.GOOS == "windows":
		*c = Command{"cmd", "/C", node.Value}
	default:
		*c = Command{"/bin/sh", "-c", node.Value}
	}
	return nil
}

// Restart is no, always, on-failure or on-failure:N, as in Docker Compose. Empty is no.
type Restart string

const onFailure = "on-failure"

// UnmarshalYAML implements [yaml.Unmarshaler].
func (r *Restart) UnmarshalYAML(node *yaml.Node) error {
	switch *r = Restart(strings.NewReplacer("_", "-", " ", "").Replace(strings.ToLower(node.Value))); *r {
	case "no", "false", "never":
		*r = ""
	case "always", "unless-stopped":
		*r = "always"
	default:
		if _, limited := r.limit(); !limited && *r != onFailure {
			return yamlfile.Errorf(node, "restart must be no, always, on-failure, or on-failure:N for at most N times")
		}
	}
	return nil
}

func (r Restart) limit() (times int, limited bool) {
	count, cut := strings.CutPrefix(string(r), onFailure+":")
	n, err := strconv.ParseUint(count, 10, 31)
	return int(n), cut && err == nil
}

// Again reports whether to start a process again that has ended, after so many earlier restarts.
func (r Restart) Again(failed bool, restarts int) bool {
	times, limited := r.limit()
	return r == "always" || failed && (r == onFailure || limited && restarts < times)
}

type stopSignal supervise.Signal

// UnmarshalYAML implements [yaml.Unmarshaler].
func (s *stopSignal) UnmarshalYAML(node *yaml.Node) error {
	signal, err := supervise.ParseSignal(node.Value)
	if err != nil {
		return yamlfile.Errorf(node, "%v", err)
	}
	*s = stopSignal(signal)
	return nil
}

// Probe tells when a plain program is ready. It has exactly one of TCP, HTTP, Command and After.
type Probe struct {
	TCP, HTTP string
	Command   Command
	After     Moment

	Interval, Timeout time.Duration // between tries, and of one
}

// Moment is when a program that can't be asked counts as ready.
type Moment string

// The moments.
const (
	AfterStart Moment = "start"
	AfterExit  Moment = "exit" // with the code 0: it is a job, such as a schema migration
)

const (
	defaultInterval     = 250 * time.Millisecond
	defaultProbeTimeout = 5 * time.Second
)

type writtenProbe struct {
	TCP      yamlfile.Expanded `yaml:"tcp"`
	HTTP     yamlfile.Expanded `yaml:"http"`
	Command  Command           `yaml:"command"`
	After    Moment            `yaml:"after"`
	Interval time.Duration     `yaml:"interval"`
	Timeout  time.Duration     `yaml:"timeout"`
}

func (w writtenProbe) probe() *Probe {
	p := &Probe{
		TCP: string(w.TCP), HTTP: string(w.HTTP), Command: w.Command, After: Moment(strings.ToLower(string(w.After))),
		Interval: cmp.Or(w.Interval, defaultInterval), Timeout: cmp.Or(w.Timeout, defaultProbeTimeout),
	}
	if port := strings.TrimPrefix(p.TCP, ":"); isPort(port) {
		p.TCP = "127.0.0.1:" + port
	}
	return p
}

func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}

// address is where the probe finds the program.
func (p *Probe) address() string {
	if u, err := url.Parse(p.HTTP); err == nil && u.Host != "" {
		return u.Scheme + "://" + u.Host
	}
	return p.TCP
}

// Kinds names the ways in which the probe asks.
func (p *Probe) Kinds() (kinds []string) {
	for _, kind := range []struct {
		name string
		set  bool
	}{{"tcp", p.TCP != ""}, {"http", p.HTTP != ""}, {"command", len(p.Command) > 0}, {"after", p.After != ""}} {
		if kind.set {
			kinds = append(kinds, kind.name)
		}
	}
	return kinds
}
