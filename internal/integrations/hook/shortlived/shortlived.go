// Package shortlived spares a hook process its garbage collections, which would take a fifth of its short life.
//
// The first would come while libraries initialise, before main could prevent it. So this is a package of its own,
// with so few imports that Go initialises it ahead of them.
package shortlived

import (
	"os"
	"runtime/debug"
)

// percent puts the first collection at 32 MB, which only a very large event reaches.
const percent = 800

func init() {
	if len(os.Args) > 1 && os.Args[1] == "hook" {
		debug.SetGCPercent(percent)
	}
}
