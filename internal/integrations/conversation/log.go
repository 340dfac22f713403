package conversation

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"io/fs"
	"os"

	"gavel/proposals"
)

// Log stores a conversation's segments, one in JSON on each line.
type Log interface {
	// From returns all that follows an offset.
	From(offset int64) ([]byte, error)
	Append(lines []byte) error
	Replace(lines []byte) error
}

// Add appends what the agent has read to a log. A segment too large to send is noted as Unread, which escalates what follows.
func Add(log Log, segments ...proposals.Segment) error {
	if len(segments) == 0 {
		return nil
	}
	return log.Append(encode(segments))
}

// maxLine leaves room in a request for what surrounds a segment.
const maxLine = proposals.MaxBytes - 1024

func encode(segments []proposals.Segment) (lines []byte) {
	for _, segment := range segments {
		line, err := json.Marshal(segment, jsontext.AllowInvalidUTF8(true))
		if err != nil || len(line) > maxLine {
			line, _ = json.Marshal(Unread)
		}
		// The break comes first, so that a line which a crash cut short cannot spoil the next.
		lines = append(append(lines, '\n'), line...)
	}
	return lines
}

// entry is a segment with its length in the log.
type entry struct {
	proposals.Segment
	size int64
}

func read(log Log, offset int64) ([]entry, error) {
	data, err := log.From(offset)
	if err != nil || len(data) == 0 {
		return nil, err
	}
	var entries []entry
	for line := range bytes.SplitSeq(data[1:], []byte{'\n'}) {
		e := entry{size: int64(len(line)) + 1}
		if json.Unmarshal(line, &e.Segment) != nil {
			e.Segment = Unread
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// MemoryLog is a Log that ends with its process.
type MemoryLog struct{ lines []byte }

// From implements Log.
func (m *MemoryLog) From(offset int64) ([]byte, error) { return m.lines[offset:], nil }

// Append implements Log.
func (m *MemoryLog) Append(lines []byte) error {
	m.lines = append(m.lines, lines...)
	return nil
}

// Replace implements Log.
func (m *MemoryLog) Replace(lines []byte) error {
	m.lines = lines
	return nil
}

// FileLog is a Log in the file of that name, which only its owner can read.
type FileLog string

// From implements Log.
func (f FileLog) From(offset int64) ([]byte, error) {
	file, err := os.Open(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return nil, err
	}
	return io.ReadAll(file)
}

// Append implements Log.
func (f FileLog) Append(lines []byte) error {
	file, err := os.OpenFile(string(f), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Close())
}

// Replace implements Log.
func (f FileLog) Replace(lines []byte) error {
	if err := os.WriteFile(string(f)+".new", lines, 0o600); err != nil {
		return err
	}
	return os.Rename(string(f)+".new", string(f))
}
