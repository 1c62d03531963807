// Package browser starts headless Chromium, for the console's tests and its benchmark.
package browser

import (
	"fmt"
	"os"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
)

// Browser is one Chromium, with a profile of its own.
type Browser struct {
	*rod.Browser
	launcher *launcher.Launcher
}

// Start takes the path of the program. No name but localhost resolves in it.
func Start(program string) (*Browser, error) {
	l := launcher.New().Bin(program).Leakless(false).NoSandbox(os.Geteuid() == 0).Set("disable-gpu").Set("disable-quic").Set("disable-component-update").
		Set("no-proxy-server").Set("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost")
	address, err := l.Launch()
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", program, err)
	}
	b := &Browser{rod.New().NoDefaultDevice().ControlURL(address), l}
	if err := b.Connect(); err != nil {
		b.Stop()
		return nil, err
	}
	return b, nil
}

// Stop ends it, and removes its profile.
func (b *Browser) Stop() {
	b.launcher.Kill()
	b.launcher.Cleanup()
}
