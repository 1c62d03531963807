package plugin

import (
	"fmt"
	"io"
	"slices"
)

// progress shows what is being waited for: one line that is redrawn on a terminal, else a line for
// each change.
type progress struct {
	w        io.Writer
	terminal bool
	shown    bool
}

func (p *progress) show(s *waitState) {
	news := s.news
	s.news, p.shown = nil, true
	if !p.terminal {
		for _, e := range slices.Compact(slices.SortedFunc(slices.Values(news), compareAwaited)) {
			if text, still := s.lines[phaseWaiting][e]; still {
				fmt.Fprintln(p.w, "waiting for", safeLine(text))
			}
		}
		return
	}
	text := "waiting for "
	if n := s.count(phaseWaiting); n > 1 {
		text += fmt.Sprintf("%d gates; ", n)
	}
	text += safeLine(s.firstWaiting())
	// With wrapping off the terminal cuts the line itself, however wide its characters are.
	const noWrap, wrap = "\x1b[?7l", "\x1b[?7h"
	fmt.Fprint(p.w, eraseLine+noWrap+text+wrap)
}

const eraseLine = "\r\x1b[K"

func (p *progress) clear() {
	if p.terminal && p.shown {
		fmt.Fprint(p.w, eraseLine)
	}
}

func (p *progress) fail(code exitCode, what string, gates []string) error {
	p.clear()
	for _, text := range gates {
		fmt.Fprintf(p.w, "%s: %s\n", what, safeLine(text))
	}
	return code
}
