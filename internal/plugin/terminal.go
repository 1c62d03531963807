package plugin

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"gate.sh/controller/internal/rules/value"
)

// safeLine makes text safe to print. Whatever comes from a file or a cluster goes through it.
func safeLine(text string) string { return value.Line(text, 8192) }

// note tells the user something beside the result.
func note(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, "note:", safeLine(fmt.Sprintf(format, args...)))
}

// palette colours results if it is true.
type palette bool

func paletteFor(w io.Writer) palette { return palette(isTerminal(w) && os.Getenv("NO_COLOR") == "") }

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// result pads a state or a truth value to width, in the colour of its meaning.
func (p palette) result(word string, width int) string {
	text := fmt.Sprintf("%-*s", width, safeLine(word))
	if !p {
		return text
	}
	const red, green, yellow = 31, 32, 33
	colour := yellow
	switch word {
	case "True", "Opened":
		colour = green
	case "False", "Closed":
		colour = red
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", colour, text)
}
