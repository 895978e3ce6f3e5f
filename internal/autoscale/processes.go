package autoscale

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/segno-flow/segno/internal/supervise"
	"github.com/segno-flow/segno/protocol"
)

// stopGrace is how long a process has to exit once it holds no task.
const stopGrace = 30 * time.Second

// Admission lets one local worker reach the server. It returns the variables of its environment, and what ends that.
type Admission func(pool *Pool) (env []string, revoke func(), err error)

// processes is a fleet of children of this program.
type processes struct {
	pool     *Pool
	admit    Admission
	output   io.Writer
	children map[string]*supervise.Process
	stopping []*supervise.Process
}

func (p *processes) Instances(context.Context) (instances []protocol.Instance, _ error) {
	for _, id := range slices.Sorted(maps.Keys(p.children)) {
		instance := protocol.Instance{ID: id, Up: true}
		if child := p.children[id]; hasEnded(child) {
			instance.Ended, instance.Problem = true, describeExit(child.Wait())
			delete(p.children, id)
		}
		instances = append(instances, instance)
	}
	p.stopping = slices.DeleteFunc(p.stopping, hasEnded)
	return instances, nil
}

func hasEnded(child *supervise.Process) bool {
	select {
	case <-child.Done():
		return true
	default:
		return false
	}
}

func describeExit(exit supervise.Exit) string {
	if exit.Signal != "" {
		return "was ended by " + exit.Signal
	}
	return fmt.Sprintf("exited with %d", exit.Code)
}

func (p *processes) Grow(_ context.Context, count int) error {
	for range count {
		env, revoke, err := p.admit(p.pool)
		if err != nil {
			return err
		}
		id := p.pool.Name + "-" + strings.ToLower(rand.Text()[:6])
		cmd := p.pool.command(append(env, protocol.InstanceVariable+"="+id))
		cmd.Stdout, cmd.Stderr = p.output, p.output
		child, err := supervise.Start(cmd)
		if err != nil {
			revoke()
			return err
		}
		go func() {
			<-child.Done()
			revoke()
		}()
		p.children[id] = child
	}
	return nil
}

func (p *processes) Remove(_ context.Context, ids []string) error {
	for _, id := range ids {
		if child := p.children[id]; child != nil {
			child.Stop(stopGrace)
			p.stopping = append(p.stopping, child)
			delete(p.children, id)
		}
	}
	return nil
}

// awaitStopped waits for the children that have been removed.
func (p *processes) awaitStopped() {
	for _, child := range p.stopping {
		child.Wait()
	}
}

// command makes a pool's process or hook. Segno's own variables are withheld, since they hold the server's secrets.
func (p *Pool) command(env []string, args ...string) *exec.Cmd {
	cmd := exec.Command(p.Command[0], slices.Concat(p.Command[1:], args)...)
	inherited := slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "SEGNO_") })
	cmd.Dir, cmd.Env = p.Dir, slices.Concat(inherited, env, []string{"SEGNO_POOL=" + p.Name, "SEGNO_QUEUE=" + p.Queue}, p.Env)
	return cmd
}
