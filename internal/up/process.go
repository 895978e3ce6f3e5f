package up

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/segno-flow/segno/internal/auth"
	"github.com/segno-flow/segno/internal/stackfile"
	"github.com/segno-flow/segno/internal/supervise"
	"github.com/segno-flow/segno/startup"
)

// child is a slot's process.
type child struct {
	*supervise.Process
	stdout, stderr *prefixer
}

var notInVariables = regexp.MustCompile(`\W`)

// environment never passes on the launcher's own token: of two settings of a variable, the later counts.
func (s *slot) environment(tag string, providers startup.Providers) []string {
	token := s.grant.member
	if s.program.Ready != nil && s.grant.worker != "" { // a plain program makes no reports
		token = s.grant.worker
	}
	own := []string{
		"SEGNO_URL=" + s.URL, auth.TokenVariable + "=" + token, "SEGNO_REPLICA=" + strconv.Itoa(s.replica),
		startup.StackVariable + "=" + s.File.Name, startup.MemberVariable + "=" + s.member, startup.InstanceVariable + "=" + tag,
	}
	if s.grant.worker != "" {
		own = append(own, "SEGNO_WORKER_TOKEN="+s.grant.worker)
	}
	for service, addresses := range providers {
		own = append(own, "SEGNO_SERVICE_"+notInVariables.ReplaceAllString(strings.ToUpper(service), "_")+"="+strings.Join(addresses, ","))
	}
	return slices.Concat(os.Environ(), []string{"PWD=" + s.program.Dir}, own, s.program.Env)
}

func (s *slot) command(args stackfile.Command, env []string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = s.program.Dir, env
	return cmd
}

func (s *slot) launch(env []string) (c *child, err error) {
	c = &child{stdout: s.prefixer(s.label, s.Stdout), stderr: s.prefixer(s.label, s.Stderr)}
	cmd := s.command(s.program.Command, env)
	cmd.Stdout, cmd.Stderr = c.stdout, c.stderr
	if c.Process, err = supervise.Start(cmd); err != nil {
		return nil, err
	}
	s.note(s.label, "started as process %d", c.Pid())
	return c, nil
}

func (s *slot) unstarted(err error) ending {
	end := ending{fmt.Sprintf("could not be started: %v", err), true}
	s.note(s.label, "%s", end.how)
	return end
}

// finish stops the process if it still runs, and says how it ended.
func (s *slot) finish(c *child) ending {
	c.StopWith(s.program.Signal, s.program.Grace)
	exit := c.Wait()
	c.stdout.flush()
	c.stderr.flush()
	end := endingOf(exit)
	switch {
	case exit.Killed:
		s.note(s.label, "was killed, since it did not stop within %v of %s; its signal and grace can be set", s.program.Grace, s.program.Signal)
	case exit.Stopped:
		s.note(s.label, "stopped")
	default:
		s.note(s.label, "%s", end.how)
	}
	return end
}

func endingOf(exit supervise.Exit) ending {
	if exit.Signal != "" {
		return ending{"was ended by " + exit.Signal, true}
	}
	return ending{"exited with " + strconv.Itoa(exit.Code), exit.Code != 0}
}
