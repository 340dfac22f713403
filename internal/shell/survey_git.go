package shell

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"time"

	"gavel/internal/lazy"
)

// gitTime bounds all of one survey's runs of git. A call that needs longer goes to the judge.
const gitTime = 5 * time.Second

// gitQuestion is answered by running git in a folder of the project's own repository.
type gitQuestion func(s *survey, dir string, args []string) []string

func (s *survey) git(dir, input string, args ...string) (string, error) {
	if s.deadline.IsZero() {
		s.deadline = time.Now().Add(gitTime)
	}
	ctx, cancel := context.WithDeadline(context.Background(), s.deadline)
	defer cancel()
	command := exec.CommandContext(ctx, "git", append([]string{"-C", dir, "-c", "core.fsmonitor="}, args...)...)
	command.Stdin, command.Env = strings.NewReader(input), append(os.Environ(), "LANGUAGE=en")
	// A git that is killed outright leaves its locks behind.
	command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(os.Interrupt) }, time.Second
	out, err := command.Output()
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return string(out), err
}

// nothingToShow matches the errors with which the agent's own command would end too.
var nothingToShow = lazy.Regexp(`^fatal: (?:ambiguous argument|bad revision|unable to resolve revision|your current branch|cannot change to)`)

// listedSecrets returns the first secret among the files that git lists, with or without a revision before each.
func (s *survey) listedSecrets(dir string, args []string) []string {
	listing, err := s.git(dir, "", args...)
	// Status 1 says that files differ, or that none matched.
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1 && !nothingToShow().Match(exit.Stderr)) {
		return []string{unanswered}
	}
	root, _ := repository(dir)
	checked := map[string]bool{}
	for entry := range strings.SplitSeq(listing, "\x00") {
		if checked[entry] {
			continue
		}
		checked[entry] = true
		_, afterRevision, _ := strings.Cut(entry, ":")
		for _, name := range []string{entry, afterRevision} {
			if file := root + "/" + name; name != "" && s.isSecret(file) {
				return []string{file}
			}
		}
	}
	return nil
}

// namelessObjects leaves the question unanswered if any of the ids may be a file's or a folder's.
func (s *survey) namelessObjects(dir string, ids []string) []string {
	if _, missing := os.Stat(dir); missing != nil {
		return nil
	}
	kinds, err := s.git(dir, strings.Join(ids, "\n")+"\n", "cat-file", "--batch-check=%(objecttype)")
	if err != nil || strings.Contains(kinds, "blob") || strings.Contains(kinds, "tree") || strings.Contains(kinds, "ambiguous") {
		return []string{unanswered}
	}
	return nil
}

func (s *survey) commitID(dir string, args []string) []string {
	id, err := s.git(dir, "", args...)
	if err != nil {
		return []string{unanswered}
	}
	return strings.Fields(id)
}
