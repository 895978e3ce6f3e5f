package supervise

import (
	"fmt"
	"slices"
	"strings"
)

// Signal is the name of a signal that asks a child to end. Windows has only Ctrl-Break, which stands for each.
type Signal string

// Terminate is the usual one.
const Terminate Signal = "SIGTERM"

// ParseSignal takes a name in any letter case, with or without its SIG.
func ParseSignal(name string) (Signal, error) {
	known := []string{"SIGTERM", "SIGINT", "SIGQUIT", "SIGHUP", "SIGUSR1", "SIGUSR2", "SIGWINCH", "SIGKILL"}
	full := "SIG" + strings.TrimPrefix(strings.ToUpper(name), "SIG")
	if !slices.Contains(known, full) {
		return "", fmt.Errorf("%.40q is not a signal to stop with: choose one of %s", name, strings.Join(known, ", "))
	}
	return Signal(full), nil
}
