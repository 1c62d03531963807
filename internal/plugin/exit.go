package plugin

import (
	"errors"
	"fmt"
	"io"
)

// exitCode is an error that ends a command which has already said all there is to say.
type exitCode int

const (
	// exitClosed is the result "no".
	exitClosed exitCode = 1
	// exitInvalid means that there is no result. Every other error ends with it.
	exitInvalid exitCode = 2
	// exitStalled is the result "no, and waiting will not help".
	exitStalled exitCode = 3
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// report prints a command's errors, one a line, and returns its exit code.
func report(w io.Writer, err error) int {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			report(w, err)
		}
	} else {
		fmt.Fprintln(w, "error:", safeLine(err.Error()))
	}
	return int(exitInvalid)
}
