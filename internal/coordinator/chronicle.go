package coordinator

import (
	"log/slog"

	"github.com/segno-flow/segno/internal/coordinator/stack"
	"github.com/segno-flow/segno/protocol"
)

// chronicle logs each failure of a member, and each change of the stack's status, once.
type chronicle struct {
	log      *slog.Logger
	status   protocol.StackStatus
	failures map[string]string
}

func (c *chronicle) recall(s *stack.Stack) {
	c.status, c.failures = s.Status(), map[string]string{}
	for _, failure := range s.Failures() {
		c.failures[failure.Member] = failure.Reason
	}
}

func (c *chronicle) note(s *stack.Stack) {
	earlier := *c
	c.recall(s)
	for member, reason := range c.failures {
		if earlier.failures[member] != reason {
			c.log.Warn("a member of a stack is missing", "member", member, "reason", reason)
		}
	}
	if c.status != earlier.status {
		c.log.Info("a stack has a new status", "status", c.status)
	}
}
