package supervise

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// childAttributes has the kernel kill the child itself, even if the guardian is killed together with this program.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

// ownProgram is still there after an upgrade has replaced the file.
func ownProgram() (string, error) { return "/proc/self/exe", nil }

// killMarked kills the group of each process that has one of the marks in its environment.
func killMarked(marks []string) {
	processes, _ := os.ReadDir("/proc")
	for _, process := range processes {
		pid, err := strconv.Atoi(process.Name())
		if err != nil {
			continue
		}
		environment, _ := os.ReadFile("/proc/" + process.Name() + "/environ") // it may have ended, or be another user's
		if !slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(string(environment), mark) }) {
			continue
		}
		if id, err := syscall.Getpgid(pid); err == nil && id > 1 {
			group(id).signal(syscall.SIGKILL)
		}
	}
}

// onlyZombies reports whether all of a group have exited. In a container, there may be nobody who reaps them.
func (g group) onlyZombies() bool {
	processes, _ := os.ReadDir("/proc")
	return !slices.ContainsFunc(processes, func(process os.DirEntry) bool {
		pid, err := strconv.Atoi(process.Name())
		if err != nil {
			return false
		}
		if id, err := syscall.Getpgid(pid); err != nil || group(id) != g {
			return false
		}
		status, err := os.ReadFile("/proc/" + process.Name() + "/status")
		return err == nil && !strings.Contains(string(status), "\nState:\tZ")
	})
}
