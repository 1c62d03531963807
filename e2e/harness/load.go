package harness

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"
)

// Weight is how much of the machine a test needs, beyond that of one that mostly waits.
type Weight int

const (
	controlPlane Weight = 1
	// Heavy is for several replicas, or hundreds of objects.
	Heavy Weight = 2
)

// slots keeps the tests from starving the API servers, whose leases and timeouts are real. Each slot is a file that
// a test locks, so the limit holds over all the packages of a site.
var slots = 7 * max(runtime.GOMAXPROCS(0), 2)

// admit makes a test parallel, and waits until the machine has room for it.
func admit(t *testing.T, extra []Weight) {
	t.Helper()
	t.Parallel()
	wanted := 1
	for _, w := range extra {
		wanted += int(w)
	}
	// One test collects slots at a time, so that two cannot each hold a part of what they need.
	turn, err := lockFile("turn", syscall.LOCK_EX)
	Must(t, err)
	defer turn.Close()
	for slot := 0; wanted > 0; slot = (slot + 1) % slots {
		held, err := lockFile(fmt.Sprint("slot-", slot), syscall.LOCK_EX|syscall.LOCK_NB)
		if errors.Is(err, syscall.EWOULDBLOCK) {
			time.Sleep(10 * time.Millisecond)
			continue
		}
		Must(t, err)
		t.Cleanup(func() { Must(t, held.Close()) })
		wanted--
	}
}

func lockFile(name string, how int) (*os.File, error) {
	file, err := os.Create(filepath.Join(BinDir, name+".lock"))
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), how); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
