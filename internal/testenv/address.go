package testenv

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync/atomic"
)

var firstPort, portsTried = rand.IntN(20_000), atomic.Int32{}

// FreeAddress returns a loopback address below the ports that the system hands out, so that no outgoing connection
// takes it before its server is up, or while that is down.
func FreeAddress() (address string, err error) {
	for range 100 {
		address = fmt.Sprintf("127.0.0.1:%d", 10_000+(firstPort+int(portsTried.Add(1)))%20_000)
		var listener net.Listener
		if listener, err = net.Listen("tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", fmt.Errorf("found no free port: %w", err)
}
