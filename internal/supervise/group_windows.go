package supervise

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// group is a job, whose processes Windows kills when its handle is closed, as it is when this program ends.
type group struct {
	job    windows.Handle
	leader uint32
}

// startGroup starts the child suspended, so that it can start nothing outside the job.
func startGroup(cmd *exec.Cmd) (group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return group{}, fmt.Errorf("making a job object: %w", err)
	}
	g := group{job: job}
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_SUSPENDED}
	if len(cmd.Args) == 3 && cmd.Args[0] == "cmd" && cmd.Args[1] == "/C" { // which doesn't read the escapes that others do
		cmd.SysProcAttr.CmdLine = `cmd /S /C "` + cmd.Args[2] + `"`
	}
	if err := cmd.Start(); err != nil {
		g.end()
		return group{}, err
	}
	g.leader = uint32(cmd.Process.Pid)
	if err := g.adoptLeader(); err != nil {
		g.end()
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return group{}, fmt.Errorf("putting %s in a job object: %w", cmd.Path, err)
	}
	return g, nil
}

var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

func (g group) adoptLeader() error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, g.leader)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process) //nolint:errcheck // nothing was written
	if err := windows.AssignProcessToJobObject(g.job, process); err != nil {
		return err
	}
	if status, _, _ := resumeProcess.Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// interrupt does nothing without a console, and the kill then follows.
func (g group) interrupt(Signal) {
	_ = windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, g.leader)
}

// alive leaves it to the streams to tell, which cmd holds until its command has ended.
func (group) alive() bool { return false }

func (g group) end() { _ = windows.CloseHandle(g.job) }

// Windows has no signals, no deadlines on pipes and no need of a guardian.

func signalName(*os.ProcessState) string { return "" }

func unread(*os.File) []byte { return nil }

func watchFolder(string) error { return nil }

func releaseFolder(string) {}
