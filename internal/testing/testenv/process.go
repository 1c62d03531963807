package testenv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
)

// watchdog is shell code to run before an exec. It kills the program if its parent goes away
// without cleaning up, as after a test timeout. Linux's parent-death signal would do the same,
// but macOS has none, and envtest offers no way to set it.
const watchdog = `(while kill -0 $$; do kill -0 $PPID || { kill -9 $$; exit; }; sleep 1; done) >/dev/null 2>&1 &
`

// stopTimeout is how long a process has to heed SIGTERM.
const stopTimeout = time.Minute

// writeLauncher makes a script in dir that runs binary under the watchdog.
func writeLauncher(dir, binary string, gogc int) (string, error) {
	path := filepath.Join(dir, filepath.Base(binary))
	quoted := "'" + strings.ReplaceAll(binary, "'", `'\''`) + "'"
	script := "#!/bin/sh\n" + watchdog
	if gogc > 0 {
		script += fmt.Sprintf("export GOGC=%d\n", gogc)
	}
	return path, os.WriteFile(path, []byte(script+"exec "+quoted+` "$@"`+"\n"), 0o700)
}

// Command describes a program to run.
type Command struct {
	Path string
	Args []string
	// Env has NAME=value entries to add to this process's environment.
	Env []string
	// Output, if set, gets a copy of the logs as they are written.
	Output io.Writer
}

// Process is a program that runs until it is stopped or this process ends.
type Process struct {
	name string
	cmd  *exec.Cmd
	logs logBuffer
	done chan struct{}
	err  error // set before done is closed
}

// StartProcess runs a program in the background and captures what it prints.
func StartProcess(c Command) (*Process, error) {
	path, err := exec.LookPath(c.Path)
	if err != nil {
		return nil, err
	}
	p := &Process{name: filepath.Base(path), done: make(chan struct{})}
	var output io.Writer = &p.logs
	if c.Output != nil {
		output = io.MultiWriter(output, c.Output)
	}
	args := append([]string{"-c", watchdog + `exec "$0" "$@"`, path}, c.Args...)
	p.cmd = exec.CommandContext(context.Background(), "/bin/sh", args...)
	p.cmd.Env = append(os.Environ(), c.Env...)
	p.cmd.Stdout, p.cmd.Stderr = output, output
	// In a group of its own it misses a terminal's Ctrl-C, so the caller decides what stops first.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := p.cmd.Start(); err != nil {
		return nil, fmt.Errorf("start %s: %w", p.name, err)
	}
	go func() {
		defer close(p.done)
		if err := p.cmd.Wait(); err != nil {
			p.err = fmt.Errorf("%s: %w", p.name, err)
		}
	}()
	return p, nil
}

// PID returns the program's process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Logs returns all that the program has written to stdout and stderr.
func (p *Process) Logs() string { return p.logs.String() }

// Signal sends a signal. It is no error if the program has already ended.
func (p *Process) Signal(signal os.Signal) error {
	if err := p.cmd.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return fmt.Errorf("signal %s: %w", p.name, err)
	}
	return nil
}

// Done is closed when the program has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait blocks until the program ends. Unless it exited with 0, the error wraps an *exec.ExitError.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Stop sends SIGTERM and returns what Wait does. It kills a program that takes over a minute.
func (p *Process) Stop() error {
	// A paused program would not see the SIGTERM.
	if err := errors.Join(p.Signal(syscall.SIGTERM), p.Signal(syscall.SIGCONT)); err != nil {
		return err
	}
	select {
	case <-p.done:
		return p.err
	case <-time.After(stopTimeout):
		return errors.Join(fmt.Errorf("%s ignored SIGTERM for %s", p.name, stopTimeout), p.Kill())
	}
}

// Kill sends SIGKILL and waits until the program is gone.
func (p *Process) Kill() error {
	if err := p.Signal(syscall.SIGKILL); err != nil {
		return err
	}
	<-p.done
	return nil
}

// logBuffer can be read while a process writes to it.
type logBuffer struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.String()
}
