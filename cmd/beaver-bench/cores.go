package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

// reserveCore moves this process, and so all that it starts, off one core, and
// returns the number of that core.
func reserveCore(ctx context.Context) (string, error) {
	self, err := procfs.Self()
	if err != nil {
		return "", fmt.Errorf("the benchmark needs Linux: %w", err)
	}
	status, err := self.NewStatus()
	if err != nil {
		return "", err
	}
	var cores []string
	for _, core := range status.CpusAllowedList {
		cores = append(cores, strconv.FormatUint(core, 10))
	}
	if len(cores) < 2 {
		return "", errors.New("the benchmark needs two cores: one for the server and one for the load")
	}
	others, reserved := cores[:len(cores)-1], cores[len(cores)-1]
	runtime.GOMAXPROCS(len(others))
	_, err = component.Output(component.Taskset.Command(ctx,
		"--all-tasks", "--pid", "--cpu-list", strings.Join(others, ","), strconv.Itoa(os.Getpid())))
	return reserved, err
}

// usage is what a process has used since it started.
type usage struct {
	cpuSeconds    float64 // user and system time
	peakMegabytes float64 // resident memory
}

func usageOf(pid int) (usage, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return usage{}, err
	}
	stat, statErr := process.Stat()
	status, statusErr := process.NewStatus()
	return usage{cpuSeconds: stat.CPUTime(), peakMegabytes: float64(status.VmHWM) / megabyte}, errors.Join(statErr, statusErr)
}
