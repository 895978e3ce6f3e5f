package auth

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// A running server leaves a note in the user's configuration folder, named after its address, that says where its
// token file is. It holds a lock beside the note for as long as it lives, so the note of a server that crashed
// never sends the token to whatever listens there next.

// Announce lets this user's local clients find the token of the server that listens at addr, until withdraw.
func Announce(addr netip.AddrPort, tokenFile string) (withdraw func(), err error) {
	note, err := notePath(addr)
	if err != nil {
		return nil, err
	}
	if tokenFile, err = filepath.Abs(tokenFile); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(note), 0o700); err != nil {
		return nil, err
	}
	// A new lock file, which no client that is looking at a dead server's can be holding.
	_ = os.Remove(note + ".lock")
	lock := flock.New(note + ".lock")
	if err := errors.Join(writePrivate(note, tokenFile), lock.Lock()); err != nil {
		_ = lock.Close()
		return nil, err
	}
	return func() {
		_ = os.Remove(note)
		_ = lock.Close()
		_ = os.Remove(lock.Path())
	}, nil
}

// FindLocal returns the token of this user's live server at a loopback address, or "" if there is none.
func FindLocal(addr netip.AddrPort) string {
	if !addr.Addr().IsLoopback() {
		return ""
	}
	for _, at := range []netip.AddrPort{addr, netip.AddrPortFrom(netip.IPv6Unspecified(), addr.Port())} {
		note, err := notePath(at)
		if err != nil || !isLocked(note+".lock") {
			continue
		}
		if tokenFile, err := os.ReadFile(note); err == nil {
			token, _ := load(strings.TrimSuffix(string(tokenFile), "\n"))
			return token
		}
	}
	return ""
}

func isLocked(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

func notePath(addr netip.AddrPort) (string, error) {
	folder, err := os.UserConfigDir()
	if err != nil {
		return "", err
	}
	host := strings.ReplaceAll(addr.Addr().Unmap().String(), ":", "-")
	if addr.Addr().Unmap().IsUnspecified() {
		host = "any"
	}
	return filepath.Join(folder, "segno", "servers", fmt.Sprintf("%s_%d", host, addr.Port())), nil
}
