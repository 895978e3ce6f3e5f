package stackfile

import (
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/segno-flow/segno/internal/coordinator/stack"
	"github.com/segno-flow/segno/internal/yamlfile"
	"github.com/segno-flow/segno/protocol"
)

type faults []stack.Fault

func (f *faults) add(message string, path ...string) {
	*f = append(*f, stack.Fault{Path: path, Message: message})
}

var ownVariables = []string{"SEGNO_STACK", "SEGNO_MEMBER", "SEGNO_INSTANCE", "SEGNO_REPLICA"}

func checkEnv(env map[string]yamlfile.Expanded, path ...string) (found faults) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if name == "" || strings.ContainsAny(name, "= \x00") {
			found.add(fmt.Sprintf("%.80q can't be a variable's name: write NAME: value", name), slices.Concat(path, []string{name})...)
		} else if slices.Contains(ownVariables, name) {
			found.add(name+" is set by segno up", slices.Concat(path, []string{name})...)
		}
	}
	return found
}

func (m writtenMember) check(name string, p *Program, document *yamlfile.Document) faults {
	found := checkEnv(m.Env, "members", name, "env")
	refuseIf := func(wrong bool, message string, keys ...string) {
		if wrong {
			found.add(message, append([]string{"members", name}, keys...)...)
		}
	}
	refuseIf(m.Replicas == 0 && document.Has("members", name, "replicas"), "replicas must be at least 1", "replicas")
	refuseIf(m.Grace < 0, "grace can't be negative", "grace")
	refuseIf(len(m.Command) > 0 && m.Command[0] == "", "the command's first item must be a program", "command")
	for i, queue := range m.Queues {
		refuseIf(queue == "" || strings.HasPrefix(queue, protocol.ReservedPrefix), fmt.Sprintf("%.80q is not a queue for workers", queue), "queues", strconv.Itoa(i))
	}
	ready := p.Ready
	if ready == nil {
		refuseIf(m.Address != "", name+" announces its own address; only a plain program, which has ready, is given one", "address")
		return found
	}
	refuseIf(len(ready.Kinds()) != 1, "ready needs exactly one of tcp, http, command and after", "ready")
	_, port, err := net.SplitHostPort(ready.TCP)
	refuseIf(ready.TCP != "" && (err != nil || !isPort(port)), "tcp must be a port, or like 127.0.0.1:5432", "ready", "tcp")
	u, err := url.Parse(ready.HTTP)
	refuseIf(ready.HTTP != "" && (err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https"),
		"http must be like http://127.0.0.1:8080/health", "ready", "http")
	refuseIf(!slices.Contains([]Moment{"", AfterStart, AfterExit}, ready.After), "after must be start or exit", "ready", "after")
	refuseIf(ready.Interval < 0, "interval can't be negative", "ready", "interval")
	refuseIf(ready.Timeout < 0, "timeout can't be negative", "ready", "timeout")
	refuseIf(ready.After == AfterExit && m.Restart == "always", name+" is a job that is ready when it has exited, so it can't always restart", "restart")
	refuseIf(m.Replicas > 1 && p.Address != "", "the replicas of "+name+" would share one address: make each a member that provides the same service", "replicas")
	return found
}

// CheckPrograms reports what would keep segno up from starting the processes on this machine.
func (f *File) CheckPrograms() error {
	var found faults
	for name, p := range f.Programs {
		if len(p.Command) == 0 && (p.Ready == nil || p.Ready.After != "") {
			found.add(name+" has no command; only a plain program with a probe may be started elsewhere", "members", name)
		}
		if info, err := os.Stat(p.Dir); err != nil || !info.IsDir() {
			found.add(fmt.Sprintf("there is no folder %s", p.Dir), "members", name, "dir")
		}
	}
	for i, path := range f.Flows {
		if _, err := os.Stat(path); err != nil {
			found.add(fmt.Sprintf("there is no file or folder %s", path), "flows", strconv.Itoa(i))
		}
	}
	return f.errorOf(found)
}
