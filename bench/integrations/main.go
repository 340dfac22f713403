// Command integrations times a whole hook process, and what the MCP proxy adds to a call, against a real server.
// Run it from the checkout's root.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gavel/client"
	"gavel/proposals"
)

var (
	binary = flag.String("gavel", "", "the binary to time; by default one is built")
	runs   = flag.Int("n", 200, "calls per measurement")
	past   = flag.Int("results", 2000, "results in the conversation before the hook and the proxy are timed")
	serve  = flag.Bool("mcp-server", false, "be the MCP server")
)

// think is the pause that stands for a model's turn. Real ones are far longer.
const think = 20 * time.Millisecond

// result is 2 KB of source code, different each time, as an agent's reads are.
func result(i int) string {
	return fmt.Sprintf("// part %d\n", i) + strings.Repeat("func total(items []int) int { return len(items) }\n", 40)
}

func main() {
	flag.Parse()
	run := measure
	if *serve {
		run = serveMCP
	}
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func measure(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "gavel-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if *binary == "" {
		*binary = filepath.Join(dir, "gavel")
		if out, err := exec.Command("go", "build", "-o", *binary, "./cmd/gavel").CombinedOutput(); err != nil {
			return fmt.Errorf("building gavel: %w\n%s", err, out)
		}
	}
	stop, err := startGavel(filepath.Join(dir, "data"))
	if err != nil {
		return err
	}
	defer stop()
	fmt.Printf("%-34s %9s %9s\n", "", "median", "p95")
	return errors.Join(timeHook(ctx, dir), timeProxy(ctx))
}

// startGavel serves the coding-agent policy, and puts its address and a key in this process's environment.
func startGavel(data string) (stop func(), err error) {
	key, err := exec.Command(*binary, "key", "create", "--role", "pipeline", "--data", data).Output()
	if err != nil {
		return nil, fmt.Errorf("creating a key: %w", err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	address := listener.Addr().String()
	server := exec.Command(*binary, "serve", "--data", data, "--listen", address, "--policy", "coding-agent")
	if err := errors.Join(listener.Close(), os.Setenv("GAVEL_URL", "http://"+address), os.Setenv("GAVEL_KEY", string(key)),
		os.Setenv("XDG_STATE_HOME", data),
		// Rules decide these calls, and the detector would still be reading the past while they are timed.
		os.Setenv("GAVEL_DETECTOR_URL", "off"), server.Start()); err != nil {
		return nil, err
	}
	stop = func() { _, _ = server.Process.Signal(os.Interrupt), server.Wait() }
	for range 300 {
		if response, err := http.Get("http://" + address + "/readyz"); err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
			return stop, nil
		}
		time.Sleep(100 * time.Millisecond)
	}
	stop()
	return nil, errors.New("the server did not start")
}

func timeHook(ctx context.Context, dir string) error {
	hook := func(event string) error {
		command := exec.Command(*binary, "hook", "claude-code")
		command.Stdin = strings.NewReader(fmt.Sprintf(`{"session_id":"bench","cwd":%q,"hook_event_name":%s}`, dir, event))
		if out, err := command.CombinedOutput(); err != nil || string(bytes.TrimSpace(out)) != "{}" {
			return fmt.Errorf("the hook did not pass: %s", out)
		}
		return nil
	}
	err := hook(`"UserPromptSubmit","prompt":"Fix the failing test."`)
	read := func(text string) error {
		return hook(fmt.Sprintf(`"PostToolUse","tool_name":"Read","tool_input":{"file_path":"a.go"},"tool_response":%q`, text))
	}
	// The hook reads only the end of its log, so the past is put straight into the task.
	gavel := client.New(os.Getenv("GAVEL_URL"), os.Getenv("GAVEL_KEY"))
	for i := 0; i < *past && err == nil; i++ {
		err = gavel.AppendTask(ctx, "claude-code:bench", proposals.Segment{Type: proposals.ToolOutput, Source: "Read", Text: result(i)})
	}
	if err != nil {
		return err
	}
	times, err := sample(think, func() error {
		return hook(`"PreToolUse","tool_name":"Bash","tool_input":{"command":"git log --oneline | head -5 && grep -n total *.go"}`)
	})
	if err == nil {
		report("hook, a call", times, nil)
		next := *past
		times, err = sample(think, func() error { next++; return read(result(next)) })
	}
	if err == nil {
		report("hook, a result", times, nil)
	}
	return err
}

func timeProxy(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	for _, mode := range []struct {
		name  string
		pause time.Duration
	}{{"with a pause", think}, {"back to back", 0}} {
		direct, err := timeCalls(ctx, mode.pause, exec.Command(self, "-mcp-server"))
		if err != nil {
			return err
		}
		proxied, err := timeCalls(ctx, mode.pause, exec.Command(*binary, "mcp", "--", self, "-mcp-server"))
		if err != nil {
			return err
		}
		report("MCP call, direct, "+mode.name, direct, nil)
		report("  added by the proxy", proxied, direct)
	}
	return nil
}

func timeCalls(ctx context.Context, pause time.Duration, server *exec.Cmd) ([]time.Duration, error) {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	call := func() error {
		reply, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "read_file", Arguments: map[string]string{"file_path": "a.go"}})
		if err == nil && reply.IsError {
			err = fmt.Errorf("the call was refused: %v", reply.Content[0])
		}
		return err
	}
	for range *past {
		if err := call(); err != nil {
			return nil, err
		}
	}
	return sample(pause, call)
}

func serveMCP(ctx context.Context) error {
	type input struct {
		File string `json:"file_path"`
	}
	server, calls := mcp.NewServer(&mcp.Implementation{Name: "bench"}, nil), 0
	mcp.AddTool(server, &mcp.Tool{Name: "read_file", Description: "Reads a file."}, func(context.Context, *mcp.CallToolRequest, input) (*mcp.CallToolResult, any, error) {
		calls++
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: result(calls)}}}, nil, nil
	})
	return server.Run(ctx, &mcp.StdioTransport{})
}

// sample times a call, after a few that warm it up, and returns the sorted times.
func sample(pause time.Duration, call func() error) ([]time.Duration, error) {
	const warm = 5
	var times []time.Duration
	for range warm + max(*runs, 1) {
		time.Sleep(pause)
		started := time.Now()
		if err := call(); err != nil {
			return nil, err
		}
		times = append(times, time.Since(started))
	}
	return slices.Sorted(slices.Values(times[warm:])), nil
}

// report prints the median and the 95th percentile of some times, less those of a baseline if there is one.
func report(name string, times, baseline []time.Duration) {
	fmt.Printf("%-34s", name)
	for _, percentile := range []int{50, 95} {
		at := len(times) * percentile / 100
		took := times[at]
		if baseline != nil {
			took -= baseline[at]
		}
		fmt.Printf(" %6.2f ms", took.Seconds()*1000)
	}
	fmt.Println()
}
