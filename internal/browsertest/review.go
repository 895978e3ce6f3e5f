package browsertest

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

const phoneWidth, desktopWidth = 375, 1280

// flaws is JavaScript for what would hinder someone with a screen reader or a phone.
const flaws = `[
	...` + controls + `.filter(e => !` + nameOf + `(e)).map(e => "no label: " + e.outerHTML),
	...[...document.querySelectorAll("[id]")].filter(e => document.getElementById(e.getAttribute("id")) !== e).map(e => "an id twice: " + e.id),
	...(document.querySelectorAll("h1").length === 1 ? [] : ["not exactly one h1"]),
	...(document.documentElement.scrollWidth > innerWidth ? ["it is wider than a phone"] : []),
]`

// Review fails the test unless the page fits a phone, has one heading and labels all controls. If SEGNO_SCREENSHOTS
// names a folder, it also keeps pictures there, at phone and desktop width, in light and dark.
func (b *Browser) Review(name string) {
	b.t.Helper()
	Run(b, chromedp.EmulateViewport(phoneWidth, 700))
	for _, flaw := range Eval[[]string](b, flaws) {
		b.t.Errorf("%s (%s): %s", name, b.URL(), flaw)
	}
	b.photograph(name + "-phone")
	Run(b, chromedp.EmulateViewport(desktopWidth, 800))
	b.photograph(name + "-desktop")
}

func (b *Browser) photograph(name string) {
	b.t.Helper()
	folder := os.Getenv("SEGNO_SCREENSHOTS")
	if folder == "" {
		return
	}
	for _, scheme := range []string{"dark", "light"} {
		call(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprintf("%s-%s.png", name, scheme)), Run(b, chromedp.FullScreenshot(100)), 0o600); err != nil {
			b.t.Fatal(err)
		}
	}
}
