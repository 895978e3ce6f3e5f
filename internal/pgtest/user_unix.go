//go:build unix

package pgtest

import (
	"os"
	"os/exec"
	"syscall"
)

// PostgreSQL refuses to run as root, so there it runs as nobody.
const nobody = 65534

func unprivileged(command *exec.Cmd) {
	if os.Geteuid() == 0 {
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
}

func handOver(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(path, nobody, nobody)
}
