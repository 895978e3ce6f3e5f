package up

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
)

// checkVacancy refuses to start a program whose port is taken by another that passes its probe. Its consumers would
// be sent to that one, so that a migration would run on somebody else's database.
func (s *slot) checkVacancy(ctx context.Context, env []string) error {
	ready := s.program.Ready
	port := hostAndPort(cmp.Or(ready.TCP, ready.HTTP, s.program.Address))
	if ready.After != "" || port == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, ready.Timeout)
	defer cancel()
	if taken := probeTCP(ctx, port) == nil && s.probe(ctx, env) == nil; !taken {
		return nil
	}
	return fmt.Errorf("another program answers at %s already; stop it, choose another port, or drop the command in order to use it", port)
}

var usualPorts = map[string]string{"http": "80", "https": "443", "postgres": "5432", "postgresql": "5432", "mysql": "3306", "redis": "6379"}

// hostAndPort returns where an address or a URL points, or "" if it doesn't say.
func hostAndPort(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		u, err = url.Parse("//" + address)
	}
	if err != nil || cmp.Or(u.Port(), usualPorts[u.Scheme]) == "" {
		return ""
	}
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), usualPorts[u.Scheme]))
}
