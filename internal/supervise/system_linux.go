package supervise

import "syscall"

// childAttributes has the kernel cover the moment between a child's start and the guardian's hearing of it.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

// ownProgram is still there after an upgrade has replaced the file.
func ownProgram() (string, error) { return "/proc/self/exe", nil }
