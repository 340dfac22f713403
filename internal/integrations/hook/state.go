package hook

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"gavel/internal/integrations/conversation"
)

// keepFor is how long an unused conversation can be resumed. It is the time for which Claude Code keeps its own.
const keepFor = 30 * 24 * time.Hour

// state is what one run of the hook leaves for the next in the same conversation.
type state struct {
	conversation.Progress
	// Project is the folder in which the conversation began.
	Project string `json:"project"`
	// Scheduled holds the prompts that the agent has arranged to be sent later.
	Scheduled []string `json:"scheduled,omitempty"`
	// Asked holds, by the call's digest, the id of each case that the host has put to its user.
	Asked map[string]string `json:"asked,omitempty"`
	// Prompt is one that is not logged yet, because only the host's transcript will tell who wrote which part.
	Prompt *prompt `json:"prompt,omitempty"`
	// Inherited says that the conversation has a past that only the host's transcript holds, as a fork has.
	Inherited bool `json:"inherited,omitzero"`
}

// folder holds one conversation's state and log.
type folder string

func folderOf(root, taskID string) folder {
	sum := sha256.Sum256([]byte(taskID))
	return folder(filepath.Join(root, hex.EncodeToString(sum[:16])))
}

func (f folder) log() conversation.FileLog {
	return conversation.FileLog(filepath.Join(string(f), "log.jsonl"))
}

// update changes the state, and saves it even if the change fails halfway. Hosts run hooks in parallel, so it holds a
// lock, which covers the log too.
func (f folder) update(change func(*state) error) error {
	var failure error
	err := os.MkdirAll(string(f), 0o700)
	if err == nil {
		err = lockedfile.Transform(filepath.Join(string(f), "state.json"), func(saved []byte) ([]byte, error) {
			var s state
			if json.Unmarshal(saved, &s) != nil {
				// With no state, the whole log is sent again.
				s = state{}
			}
			failure = change(&s)
			return json.Marshal(s, jsontext.AllowInvalidUTF8(true))
		})
	}
	if err != nil {
		err = fmt.Errorf("keeping the conversation (XDG_STATE_HOME chooses where): %w", err)
	}
	return errors.Join(err, failure)
}

// sweep deletes the conversations that have been unused for too long. What it cannot delete waits for the next sweep.
func sweep(root string) {
	conversations, _ := os.ReadDir(root)
	for _, entry := range conversations {
		dir := filepath.Join(root, entry.Name())
		if info, err := os.Stat(filepath.Join(dir, "state.json")); err == nil && time.Since(info.ModTime()) > keepFor {
			_ = os.RemoveAll(dir)
		}
	}
}
