package component

import (
	"os/exec"
	"syscall"
)

// dieWithParent covers the exits that run no clean-up: a panic, a test timeout, a kill.
func dieWithParent(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
}
