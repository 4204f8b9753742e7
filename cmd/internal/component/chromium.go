package component

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
)

// Chromium is the browser on PATH, or else Debian's: conda-forge has none.
// Installing it changes the system, so it is done only as root or in CI.
var Chromium Program = sync.OnceValues(func() (string, error) {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	const script = "apt-get update -qq && DEBIAN_FRONTEND=noninteractive " +
		"apt-get install -qq -o DPkg::Lock::Timeout=120 --no-install-recommends chromium fonts-liberation"
	install := exec.Command("sh", "-c", script)
	if os.Geteuid() != 0 && os.Getenv("CI") != "" {
		install = exec.Command("sudo", "--non-interactive", "sh", "-c", script)
	}
	if _, err := Output(install); err != nil {
		return "", fmt.Errorf("chromium is not on PATH, and installing it with apt-get failed: %w", err)
	}
	return exec.LookPath("chromium")
})
