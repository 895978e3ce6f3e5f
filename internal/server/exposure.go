package server

import (
	"crypto/tls"
	"fmt"
	"net"
)

// exposure is how the server's traffic is kept from those on the way.
type exposure struct {
	tls         *tls.Config // nil for plain HTTP
	behindProxy bool
}

// allow refuses an address at which tokens would cross a network in the clear.
func (e exposure) allow(addr *net.TCPAddr) error {
	if e.tls != nil || e.behindProxy || addr.IP.IsLoopback() {
		return nil
	}
	return fmt.Errorf("%v is beyond loopback, where plain HTTP would show tokens to the network: "+
		"give --tls-cert and --tls-key, or --behind-proxy if a proxy in front does TLS (in Go: TLSCert and TLSKey, or BehindProxy)", addr)
}

// listen opens a socket, if that is safe.
func (e exposure) listen(address string) (net.Listener, error) {
	addr, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; write it like 127.0.0.1:7420", err)
	}
	if err := e.allow(addr); err != nil {
		return nil, err
	}
	socket, err := net.ListenTCP("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address, like 127.0.0.1:7421", err)
	}
	return socket, nil
}

func (e exposure) scheme() string {
	if e.tls != nil {
		return "https://"
	}
	return "http://"
}
