package eval

import (
	"bytes"
	"encoding/json/v2"
	"fmt"
	"io"
	"os"
	"sync"
)

const journalHeader = `{"gavel_eval_journal":1}`

// Journal keeps each outcome as it comes, so that a run that was stopped can go on. An outcome is filed under all that
// it depends on, so one that no longer applies is never found.
type Journal struct {
	build   string
	rulings map[string]TimedRuling

	mu   sync.Mutex
	file *os.File
}

type journalLine struct {
	Key         string      `json:"key"`
	TimedRuling TimedRuling `json:"outcome"`
}

// OpenJournal opens or creates a journal. Outcomes from another build of Gavel are not reused.
func OpenJournal(path, build string) (*Journal, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	j := &Journal{build: build, rulings: map[string]TimedRuling{}, file: file}
	if err := j.load(); err != nil {
		file.Close()
		return nil, err
	}
	return j, nil
}

func (j *Journal) load() error {
	data, err := io.ReadAll(j.file)
	if err != nil {
		return err
	}
	if len(data) == 0 {
		_, err = j.file.WriteString(journalHeader)
		return err
	}
	if !bytes.HasPrefix(data, []byte(journalHeader)) {
		return fmt.Errorf("%s is not the journal of an earlier run: name a new file", j.file.Name())
	}
	for text := range bytes.Lines(data) {
		// A line that a crash tore is only an outcome to work out again.
		if line := (journalLine{}); json.Unmarshal(text, &line) == nil {
			j.rulings[line.Key] = line.TimedRuling
		}
	}
	return nil
}

func (j *Journal) find(key string) (TimedRuling, bool) {
	timed, found := j.rulings[hash(j.build, key)]
	return timed, found
}

func (j *Journal) keep(key string, timed TimedRuling) error {
	data, err := json.Marshal(journalLine{hash(j.build, key), timed}, lenientText)
	if err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	// The line break goes first, which closes off a torn line.
	_, err = j.file.Write(append([]byte{'\n'}, data...))
	return err
}

// Close closes the file.
func (j *Journal) Close() error { return j.file.Close() }
