package server

import (
	"crypto/tls"
	"net"
	"testing"
)

func TestBeyondLoopbackNeedsTLSOrAProxy(t *testing.T) {
	for ip, local := range map[string]bool{"127.0.0.1": true, "127.0.0.2": true, "::1": true, "": false, "0.0.0.0": false, "::": false, "192.0.2.1": false} {
		for e, safe := range map[exposure]bool{{}: false, {behindProxy: true}: true, {tls: &tls.Config{}}: true} {
			if err := e.allow(&net.TCPAddr{IP: net.ParseIP(ip)}); (err == nil) != (local || safe) {
				t.Errorf("%q with %+v gives %v", ip, e, err)
			}
		}
	}
}
