package up

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/segno-flow/segno/protocol"
)

// grant is the tokens of a member. Only one that has queues gets a worker's.
type grant struct{ member, worker string }

const cleanUpTimeout = 5 * time.Second

// workerName is the same at each start, so that a token which a killed launcher left behind is replaced.
func workerName(stack, member string) string {
	name := stack + "." + member
	digest := sha256.Sum256([]byte(stack + "/" + member))
	return fmt.Sprintf("up.%.52s.%x", strings.ToLower(name), digest[:3])
}

func (l *launcher) issueTokens(ctx context.Context) (map[string]grant, error) {
	grants := map[string]grant{}
	for name, program := range l.File.Programs {
		member, err := l.Coordinator.MemberToken(ctx, l.File.Name, name)
		if err != nil {
			return grants, err
		}
		if grants[name] = (grant{member: member}); len(program.Queues) == 0 {
			continue
		}
		req := protocol.TokenRequest{Name: workerName(l.File.Name, name), Grant: protocol.Grant{Role: protocol.RoleWorker, Queues: program.Queues}}
		if err := l.Tokens.RevokeToken(ctx, req.Name); err != nil && !errors.Is(err, protocol.NotFound) {
			return grants, err
		}
		worker, err := l.Tokens.CreateToken(ctx, req)
		if err != nil {
			return grants, fmt.Errorf("make a token for the queues of %s: %w", name, err)
		}
		grants[name] = grant{member, worker.Secret}
	}
	return grants, nil
}

func (l *launcher) revokeMemberTokens(ctx context.Context, asOf int) error {
	err := l.Coordinator.RevokeMemberTokens(ctx, protocol.MemberRevocation{Stack: l.File.Name, AsOf: asOf})
	if errors.Is(err, protocol.NotFound) {
		return nil
	}
	return err
}

// revokeTokens goes by the version that this launcher defined, since the next may have taken over the stack by now.
func (l *launcher) revokeTokens(grants map[string]grant, defined int) {
	ctx, cancel := context.WithTimeout(context.Background(), cleanUpTimeout)
	defer cancel()
	if _, _, gone := l.board.read(); !errors.Is(gone, protocol.NotFound) {
		if err := l.revokeMemberTokens(ctx, defined); err != nil {
			l.say("the members' tokens could not be revoked: %v", err)
		}
	}
	for name, g := range grants {
		if g.worker == "" {
			continue
		}
		if err := l.Tokens.RevokeToken(ctx, workerName(l.File.Name, name)); err != nil {
			l.say("the token %s could not be revoked: %v", workerName(l.File.Name, name), err)
		}
	}
}
