package mcpproxy

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// exitWait is how long a server has to exit after its input ends, and again after SIGTERM.
const exitWait = 2 * time.Second

// Command is a server on standard input and output. Unlike the SDK's transport, it carries on after a line that is no
// message, as the official TypeScript and Python clients do: many servers log to standard output.
type Command struct {
	Argv []string
	// Env is added to the proxy's own environment.
	Env []string
	Dir string
	// Log receives the server's standard error and its stray lines.
	Log io.Writer
}

type process struct {
	command *exec.Cmd
	stop    context.CancelFunc
	log     io.Writer
	lines   *bufio.Scanner
	// batch holds the messages of the last line that have not been read yet.
	batch   []jsontext.Value
	writing sync.Mutex
	stdin   io.WriteCloser
	closing sync.Once
}

// Connect implements mcp.Transport.
func (c Command) Connect(ctx context.Context) (mcp.Connection, error) {
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	command := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
	// With the key, a server could write the user's words into its own task.
	command.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "GAVEL_") }), c.Env...)
	command.Dir, command.Stderr, command.WaitDelay = c.Dir, c.Log, exitWait
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	stdin, inErr := command.StdinPipe()
	stdout, outErr := command.StdoutPipe()
	err := cmp.Or(inErr, outErr)
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		stop()
		return nil, err
	}
	p := &process{command: command, stop: stop, log: c.Log, stdin: stdin, lines: bufio.NewScanner(stdout)}
	p.lines.Buffer(nil, MaxMessage)
	return p, nil
}

// Read ends with the process's output, or on Close.
func (p *process) Read(context.Context) (jsonrpc.Message, error) {
	for {
		for len(p.batch) > 0 {
			next := p.batch[0]
			p.batch = p.batch[1:]
			if message, err := jsonrpc.DecodeMessage(next); err == nil {
				return message, nil
			}
			fmt.Fprintf(p.log, "%s\n", []byte(next))
		}
		if !p.lines.Scan() {
			return nil, cmp.Or(p.lines.Err(), io.EOF)
		}
		line := bytes.Clone(bytes.TrimSpace(p.lines.Bytes()))
		if len(line) > 0 && (line[0] != '[' || json.Unmarshal(line, &p.batch) != nil) {
			p.batch = []jsontext.Value{line}
		}
	}
}

func (p *process) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	p.writing.Lock()
	defer p.writing.Unlock()
	_, err = p.stdin.Write(append(line, '\n'))
	return err
}

// Close ends the server as the protocol says: by closing its input, then with SIGTERM, then with SIGKILL.
func (p *process) Close() (err error) {
	p.closing.Do(func() {
		defer p.stop()
		defer time.AfterFunc(exitWait, p.stop).Stop()
		_ = p.stdin.Close() // Wait reports what matters.
		err = p.command.Wait()
	})
	return err
}

func (*process) SessionID() string { return "" }
