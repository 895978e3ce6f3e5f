package server

import (
	"os"
	"sync"

	"github.com/segno-flow/segno/internal/auth"
	"github.com/segno-flow/segno/internal/autoscale"
	"github.com/segno-flow/segno/protocol"
)

// loadPools reads the autoscale rules, before anything is opened.
func (s *Server) loadPools(config Config) (err error) {
	var workers workersDoor
	s.pools, err = autoscale.Load(autoscale.Config{
		Rules: config.Autoscale, Services: s.dispatcher.Names(), Kubernetes: config.Kubernetes, Output: os.Stderr, Log: s.log,
		Admit: func(pool *autoscale.Pool) ([]string, func(), error) { return workers.admit(s, pool) },
	})
	return err
}

// Pools tells callers in this process of the pools that the server sizes.
func (s *Server) Pools() protocol.Autoscaler { return s.pools }

// workersDoor is a listener on loopback for the processes of pools, so that they reach this very node, whatever its
// other addresses and certificates.
type workersDoor struct {
	mu  sync.Mutex
	url string
}

func (d *workersDoor) admit(s *Server, pool *autoscale.Pool) (env []string, revoke func(), err error) {
	if pool.Service {
		return nil, func() {}, nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.url == "" {
		if d.url, err = s.listenLocally(); err != nil {
			return nil, nil, err
		}
	}
	token, revoke := s.guard.Lend(&auth.Identity{Name: "pool:" + pool.Name, Role: auth.Worker, Queues: pool.Queues})
	return []string{"SEGNO_URL=" + d.url, auth.TokenVariable + "=" + token}, revoke, nil
}
