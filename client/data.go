package client

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/segno-flow/segno/internal/blob"
	"github.com/segno-flow/segno/protocol"
)

var _ protocol.DataStore = (*Client)(nil)

// PutData stores content, and checks that the server's hash of it equals its own. After a failure it can try again,
// at another node too, only if content is small or can seek, as a file can. Errors of content are returned as they are.
func (c *Client) PutData(ctx context.Context, content io.Reader) (*protocol.DataInfo, error) {
	up, err := newUpload(content)
	if err != nil {
		return nil, err
	}
	stored := new(protocol.DataInfo)
	err = c.transfer(ctx, func(n *node, token string) *failure {
		watch := newWatchdog(ctx, c.timeout)
		defer watch.close()
		return n.put(watch, token, up, stored)
	})
	if err = up.blame(err); err != nil {
		return nil, err
	}
	return stored, nil
}

func (n *node) put(watch *watchdog, token string, up *upload, stored *protocol.DataInfo) *failure {
	body := up.newBody(watch)
	out, err := n.newRequest(watch.ctx, token, &request{method: http.MethodPost, path: "/v1/data", contentType: "application/octet-stream"})
	if err != nil {
		return &failure{err: protocol.Errorf(protocol.Malformed, "%v", err)}
	}
	out.Body, out.GetBody, out.ContentLength = body, nil, up.size
	var failed *failure
	if response, err := n.transport.RoundTrip(out); err != nil {
		failed = n.unreachable(watch.explain(err))
	} else {
		failed = n.read(response, stored)
		response.Body.Close()
	}
	if sent := body.finish(); failed == nil && *stored != sent {
		failed = &failure{retry: true, err: protocol.Errorf(protocol.Unavailable,
			"the file was changed on its way to %s: %s was sent, but %s arrived", n.url, sent.Ref, stored.Ref)}
	}
	if failed != nil && failed.retry {
		failed.retry = up.rewind()
	}
	return failed
}

// GetData opens a stored file, which is checked against its reference as it is read.
func (c *Client) GetData(ctx context.Context, ref protocol.DataRef) (data *protocol.Data, err error) {
	err = c.transfer(ctx, func(n *node, token string) (failed *failure) {
		watch := newWatchdog(ctx, c.timeout)
		if data, failed = n.get(watch, token, ref); failed != nil {
			watch.close()
		}
		return failed
	})
	return data, err
}

func (n *node) get(watch *watchdog, token string, ref protocol.DataRef) (*protocol.Data, *failure) {
	response, failed := n.fetch(watch, token, "/v1/data/"+ref.String())
	if failed != nil {
		return nil, failed
	}
	if response.ContentLength < 0 {
		response.Body.Close()
		return nil, &failure{err: protocol.Errorf(protocol.Unavailable,
			"the answer from %s has no Content-Length: have any proxy pass it on", n.url)}
	}
	watch.rest()
	info := protocol.DataInfo{Ref: ref, Size: response.ContentLength}
	return blob.Verify(info, &download{watched: watched{response.Body, watch}, info: info, from: n.url}, func() error {
		return protocol.Errorf(protocol.Unavailable, "what came from %s is not %s: it was changed on its way", n.url, ref)
	}), nil
}

// transfer tries one node after another. A transfer is always safe to repeat, since content names itself.
func (c *Client) transfer(ctx context.Context, try func(n *node, token string) *failure) error {
	began := time.Now()
	for tries := 1; ; tries++ {
		at := c.current.Load()
		n := c.nodes[at]
		token := *n.token.Load()
		failed := try(n, token)
		if failed != nil && failed.retry && *n.token.Load() != token {
			failed = try(n, *n.token.Load())
		}
		switch {
		case failed == nil:
			return nil
		case ctx.Err() != nil:
			return fmt.Errorf("transfer data: %w", ctx.Err())
		case protocol.Temporary(failed.err) || failed.retry:
			c.current.CompareAndSwap(at, (at+1)%int32(len(c.nodes)))
		}
		if !failed.retry || !c.awaitRetry(ctx, tries, failed.err, began) {
			return failed.err
		}
	}
}

// download is the body of a stored file.
type download struct {
	watched
	info protocol.DataInfo
	from string
	read int64
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.watched.Read(p)
	d.read += int64(n)
	switch {
	case err == nil || err == io.EOF: //nolint:errorlint // an error that wraps io.EOF is a failure, not the end
		return n, err
	case d.watch.caller.Err() != nil:
		return n, fmt.Errorf("read %s: %w", d.info.Ref, d.watch.caller.Err())
	}
	return n, protocol.Errorf(protocol.Unavailable,
		"%s broke off after %d of %d bytes (%v): the connection to %s was lost, or the stored file is damaged, as the server's log would say",
		d.info.Ref, d.read, d.info.Size, d.watch.explain(err), d.from)
}
