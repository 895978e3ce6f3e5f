package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"syscall"

	"github.com/segno-flow/segno/internal/supervise"
	"github.com/segno-flow/segno/protocol"
	"github.com/segno-flow/segno/worker"
)

// A final failure promises that the attempt had no effect. So only two kinds are final: the command's own verdict,
// and an input for which it was never started.

const (
	codeStopped    = "STOPPED"
	codeNotStarted = "NOT_STARTED"
	codeNotStored  = "NOT_STORED"
)

// retried reports whether an exit code asks for another attempt: 75 is EX_TEMPFAIL, and the others are how a shell
// or a runtime passes on a death by SIGINT, SIGABRT, SIGKILL, SIGSEGV or SIGTERM.
func retried(code int) bool {
	switch code {
	case 75, 130, 134, 137, 139, 143:
		return true
	}
	return code > 255 // on Windows, a crash or Ctrl-C
}

func failed(program string, exit supervise.Exit, stderr string) error {
	if exit.Signal != "" {
		return &protocol.Failure{Code: exit.Signal, Message: cmp.Or(stderr, program+" was ended by a signal")}
	}
	code := strconv.Itoa(exit.Code)
	return &protocol.Failure{Code: "EXIT_" + code, Message: cmp.Or(stderr, program+" exited with "+code), Final: !retried(exit.Code)}
}

func stopped(ctx context.Context) error {
	return &protocol.Failure{Code: codeStopped, Message: context.Cause(ctx).Error()}
}

func unusable(format string, args ...any) error {
	return &protocol.Failure{Code: protocol.CodeInvalidOutput, Message: fmt.Sprintf(format, args...)}
}

func invalidInput(format string, args ...any) error {
	return worker.Final(worker.CodeInvalidInput, format, args...)
}

func unprepared(err error) error {
	if _, judged := errors.AsType[*protocol.Failure](err); judged {
		return err
	}
	return &protocol.Failure{Code: codeNotStarted, Message: err.Error()}
}

var errUnstartable = errors.New("check that the program is there and executable, and that a script's first line is #! and its interpreter, with no carriage return")

func notStarted(path string, err error) error {
	failure := &protocol.Failure{Code: codeNotStarted, Message: err.Error()}
	if cause, ok := errors.AsType[*fs.PathError](err); ok && cause.Path == path &&
		(errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOEXEC)) {
		return fmt.Errorf("%w\nhint: %w", failure, errUnstartable)
	}
	return failure
}
