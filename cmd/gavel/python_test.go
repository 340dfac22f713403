package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"gavel/internal/testenv"
)

// TestPython runs the Python client's tests and manual page against this binary.
func TestPython(t *testing.T) {
	t.Parallel()
	testscript.Run(t, scriptParams(t, "testdata/python", pythonPath(t)))
}

// pythonPath sets PATH to the checkout's .venv, in which "client/python[test]" must be installed.
func pythonPath(t *testing.T) string {
	bin, err := filepath.Abs("../../.venv/bin")
	if err == nil {
		_, err = os.Stat(filepath.Join(bin, "pytest"))
	}
	if err != nil {
		testenv.Missing(t, "the Python client's test environment")
	}
	return "PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH")
}
