//go:build linux

// Command offline runs a command in a network namespace of its own, which has loopback and nothing else.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// inside is the first argument of the copy that runs in the namespace.
const inside = "--inside"

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: offline COMMAND [ARGUMENT...]")
	}
	err := run(os.Args[1:])
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exit.ExitCode())
	} else if err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	var cmd *exec.Cmd
	if args[0] == inside {
		if err := raiseLoopback(); err != nil {
			return fmt.Errorf("bring loopback up: %w", err)
		}
		cmd = exec.CommandContext(context.Background(), args[1], args[2:]...)
	} else {
		cmd = exec.CommandContext(context.Background(), "/proc/self/exe", append([]string{inside}, args...)...)
		cmd.SysProcAttr = isolation()
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}

// isolation gives anyone but root a user namespace too, in which they may configure the network.
func isolation() *syscall.SysProcAttr {
	if os.Geteuid() == 0 {
		return &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET}
	}
	same := func(id int) []syscall.SysProcIDMap {
		return []syscall.SysProcIDMap{{ContainerID: id, HostID: id, Size: 1}}
	}
	return &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWUSER, AmbientCaps: []uintptr{unix.CAP_NET_ADMIN},
		UidMappings: same(os.Geteuid()), GidMappings: same(os.Getegid()),
	}
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
