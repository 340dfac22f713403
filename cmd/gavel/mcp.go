package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
	"uuid"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gavel/internal/integrations/mcpproxy"
	"gavel/internal/integrations/session"
	"gavel/judge/detector"
	"gavel/proposals"
)

func init() {
	verb("mcp", "Stand between an MCP client and a server, and judge each tool call.", &mcpCmd{})
}

type mcpCmd struct {
	Command   []string   `arg:"" optional:"" passthrough:"partial" help:"The command that starts a stdio server, after --."`
	URL       string     `help:"A server on streamable HTTP, in place of a command." placeholder:"URL"`
	Header    []string   `help:"A header for that server. Variables in its value are read from the environment." sep:"none" placeholder:"'NAME: VALUE'"`
	Task      string     `help:"What the user wants done. A proxy cannot see the prompt, and nothing else authorises a call." env:"GAVEL_TASK" placeholder:"TEXT"`
	TaskID    string     `help:"A task to share with other proxies or with your own code. By default the proxy has its own." env:"GAVEL_TASK_ID" placeholder:"ID"`
	ListTools bool       `help:"Print the server's tools for \"gavel policy init\", and exit."`
	Agent     agentFlags `embed:""`
}

// Validate is called by kong.
func (c *mcpCmd) Validate() error {
	if len(c.Command) > 0 && c.Command[0] == "--" {
		c.Command = c.Command[1:]
	}
	if (len(c.Command) == 0) == (c.URL == "") {
		return errors.New("give either a server's command, after --, or --url")
	}
	if c.URL != "" && !strings.HasPrefix(c.URL, "http://") && !strings.HasPrefix(c.URL, "https://") {
		return errors.New("--url must begin with http:// or https://")
	}
	if slices.ContainsFunc(c.Header, func(line string) bool { return !strings.Contains(line, ":") }) {
		return errors.New("--header takes 'NAME: VALUE'")
	}
	return nil
}

func (c *mcpCmd) Run(ctx context.Context) error {
	if c.ListTools {
		ctx, cancel := context.WithTimeout(ctx, c.Agent.Timeout)
		defer cancel()
		tools, err := mcpproxy.Tools(ctx, c.server())
		if err == nil {
			_, err = fmt.Printf("%s\n", tools)
		}
		return err
	}
	gavel, err := c.Agent.connect()
	if err != nil {
		return err
	}
	scorer, err := detector.FromEnv(os.Getenv)
	if err != nil {
		return err
	}
	task := proposals.Task{ID: cmp.Or(c.TaskID, "mcp:"+uuid.New().String()), Policy: c.Agent.Policy, Context: proposals.Context{Task: c.Task}}
	proxy := &mcpproxy.Proxy{
		Session:  &session.Session{Client: gavel, Task: task},
		Timeout:  c.Agent.Timeout,
		Detector: scorer,
		Shared:   c.TaskID != "",
		Log:      slog.New(slog.NewTextHandler(os.Stderr, nil)),
	}
	return proxy.Run(ctx, &mcp.StdioTransport{MaxLineLength: mcpproxy.MaxMessage}, c.server())
}

func (c *mcpCmd) server() mcp.Transport {
	if c.URL != "" {
		header := http.Header{}
		for _, line := range c.Header {
			name, value, _ := strings.Cut(line, ":")
			header.Add(strings.TrimSpace(name), strings.TrimSpace(os.ExpandEnv(value)))
		}
		return mcpproxy.Remote{URL: c.URL, Header: header}
	}
	command := exec.Command(c.Command[0], c.Command[1:]...)
	// With the key, a server could write the user's words into its own task.
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "GAVEL_") })
	command.Stderr = os.Stderr
	return &mcp.CommandTransport{Command: command, MaxLineLength: mcpproxy.MaxMessage, TerminateDuration: 2 * time.Second}
}
