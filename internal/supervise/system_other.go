//go:build unix && !linux

package supervise

import (
	"os"
	"syscall"
)

func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func ownProgram() (string, error) { return os.Executable() }

// killMarked has no way to find them here, so a child that is only just starting may outlive a killed parent.
func killMarked([]string) {}

// onlyZombies trusts the system's first process to reap them.
func (group) onlyZombies() bool { return false }
