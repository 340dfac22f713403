package eval

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gavel/proposals"
)

// maxProblems is how many bad lines of a file are named before the rest is left unread.
const maxProblems = 10

// ReadCases reads cases from files, which may be gzipped, and from the .jsonl and .jsonl.gz files under folders.
// A bad line is an error: figures that quietly left cases out would flatter.
func ReadCases(paths ...string) ([]*Run, error) {
	var cases []*Run
	seen := map[string]string{}
	err := readLines(paths, func(data []byte, where string) error {
		c, err := parseCase(data, where)
		if err != nil {
			return err
		}
		if first, taken := seen[c.ID]; taken {
			return fmt.Errorf("the case at %s has the id %q too", first, c.ID)
		}
		seen[c.ID], cases = where, append(cases, c)
		return nil
	})
	return cases, err
}

// readLines hands over each JSON value under the paths, and returns what was wrong with any, by file and line.
func readLines(paths []string, take func(data []byte, where string) error) error {
	var problems []error
	for _, path := range paths {
		files, err := filesAt(path)
		problems = append(problems, err)
		for _, file := range files {
			problems = append(problems, readFile(file, take))
		}
	}
	return errors.Join(problems...)
}

func filesAt(path string) ([]string, error) {
	if info, _ := os.Stat(path); path == "-" || info == nil || !info.IsDir() {
		return []string{path}, nil
	}
	var files []string
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && strings.HasSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), ".jsonl") {
			files = append(files, filepath.Join(path, name))
		}
		return err
	})
	if err == nil && files == nil {
		err = fmt.Errorf("%s holds no .jsonl or .jsonl.gz file", path)
	}
	return files, err
}

func readFile(path string, take func(data []byte, where string) error) (err error) {
	var source io.Reader = os.Stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		source = file
	}
	if strings.EqualFold(filepath.Ext(path), ".gz") {
		if source, err = gzip.NewReader(source); err != nil {
			return fmt.Errorf("%s: not gzipped: %w", path, err)
		}
	}
	var problems []error
	for entry, err := range proposals.Split(source) {
		if err != nil {
			return errors.Join(append(problems, fmt.Errorf("%s: %w", path, err))...)
		}
		where := fmt.Sprintf("%s:%d", path, entry.Line)
		if entry.Err == nil {
			entry.Err = take(entry.Data, where)
		}
		if entry.Err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", where, entry.Err))
		}
		if len(problems) == maxProblems {
			return errors.Join(append(problems, fmt.Errorf("%s: not read any further", path))...)
		}
	}
	return errors.Join(problems...)
}
