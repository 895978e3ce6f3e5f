package server

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"strconv"

	"github.com/segno-flow/segno/protocol"
)

// connect names the store to the broker, so that stores which share one don't take each other's replies.
func (s *Server) connect(ctx context.Context, broker protocol.Broker) error {
	if broker == nil {
		return nil
	}
	secret, err := s.store.Secret(ctx)
	if err != nil {
		return err
	}
	name := sha256.Sum256(append([]byte("the store's name at a broker\x00"), secret...))
	s.broker, err = broker.Connect(fmt.Sprintf("%.5x", name), s.log)
	return err
}

func (s *Server) disconnect() {
	if s.broker != nil {
		s.broker.Close()
	}
}

// reachableAt gives the HOST:PORT of a listener for others to call. An address like 0.0.0.0 would lead them to themselves.
func reachableAt(addr *net.TCPAddr) string {
	if host, err := os.Hostname(); err == nil && addr.IP.IsUnspecified() {
		return net.JoinHostPort(host, strconv.Itoa(addr.Port))
	}
	return addr.String()
}
