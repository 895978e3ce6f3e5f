//go:build unix

package e2e

import (
	"bytes"
	"io"
	"net"
	"testing"
)

// relay stands between the nodes and PostgreSQL, and cuts a connection in the middle of a commit when told to.
type relay struct {
	t       *testing.T
	address string
	orders  chan order
}

// cut is what becomes of a commit whose node loses the connection.
type cut int

const (
	landsUnanswered cut = iota
	stallsHalfSent      // and so holds its locks
	arrivesLate
	cuts
)

type order struct {
	cut       cut
	made, end chan struct{}
}

func startRelay(t *testing.T, database string) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	r := &relay{t: t, address: listener.Addr().String(), orders: make(chan order, 1)}
	go func() {
		for {
			node, err := listener.Accept()
			if err != nil {
				return
			}
			go r.carry(node, database)
		}
	}()
	return r
}

// cutNextCommit returns once a commit was cut. The rest of that commit is delivered when finish is called.
func (r *relay) cutNextCommit(how cut) (finish func()) {
	o := order{how, make(chan struct{}), make(chan struct{})}
	r.orders <- o
	await(r.t, "a commit to cut", o.made)
	return func() { close(o.end) }
}

func (r *relay) carry(node net.Conn, address string) {
	defer node.Close()
	database, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer database.Close()
	go func() {
		_, _ = io.Copy(node, database)
		node.Close()
	}()
	const syncMessage = "S\x00\x00\x00\x04" // which ends the transaction
	for buffer := make([]byte, 1<<20); ; {
		n, err := node.Read(buffer)
		if err != nil {
			return
		}
		sent := buffer[:n]
		var orders chan order
		if bytes.Contains(sent, []byte("INSERT INTO segno_log")) && bytes.HasSuffix(sent, []byte("E\x00\x00\x00\x09\x00\x00\x00\x00\x00"+syncMessage)) {
			orders = r.orders
		}
		select {
		case o := <-orders:
			node.Close()
			now := [...]int{landsUnanswered: n, stallsHalfSent: n - len(syncMessage), arrivesLate: 0}[o.cut]
			_, _ = database.Write(sent[:now])
			close(o.made)
			select {
			case <-o.end:
				_, _ = database.Write(sent[now:])
			case <-r.t.Context().Done():
			}
			<-r.t.Context().Done()
			return
		default:
			_, _ = database.Write(sent)
		}
	}
}
