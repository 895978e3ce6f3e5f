//go:build unix && !linux

package supervise

import (
	"os"
	"syscall"
)

func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func ownProgram() (string, error) { return os.Executable() }
