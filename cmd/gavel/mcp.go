package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"
	"uuid"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gavel/internal/integrations/conversation"
	"gavel/internal/integrations/mcpproxy"
	"gavel/judge/detector"
	"gavel/proposals"
)

func init() {
	verb("mcp", "Stand between an MCP client and its servers, and judge each tool call.", &mcpCmd{})
}

type mcpCmd struct {
	Command   []string   `arg:"" optional:"" passthrough:"partial" help:"The command that starts a stdio server, after --."`
	Config    string     `help:"A client's settings file, whose mcpServers are all served as one, in place of a command." type:"path" placeholder:"FILE"`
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
	if len(slices.DeleteFunc([]string{strings.Join(c.Command, ""), c.URL, c.Config}, func(given string) bool { return given == "" })) != 1 {
		return errors.New("give either a server's command, after --, or --url, or --config")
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
	log := slog.New(slog.NewTextHandler(os.Stderr, nil))
	server, err := c.server(log)
	if err != nil {
		return err
	}
	if c.ListTools {
		ctx, cancel := context.WithTimeout(ctx, c.Agent.Timeout)
		defer cancel()
		tools, err := mcpproxy.Tools(ctx, server)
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
		Task:     &conversation.Task{Client: gavel, Spec: task, Shared: c.TaskID != ""},
		Timeout:  c.Agent.Timeout,
		Detector: scorer,
		Log:      log,
	}
	return proxy.Run(ctx, &mcp.StdioTransport{MaxLineLength: mcpproxy.MaxMessage}, server)
}

func (c *mcpCmd) server(log *slog.Logger) (mcp.Transport, error) {
	switch {
	case c.Config != "":
		servers, err := mcpproxy.ReadServers(c.Config, os.Stderr)
		return mcpproxy.Group{Servers: servers, Patience: c.Agent.Timeout / 2, Log: log}, err
	case c.URL != "":
		header := http.Header{}
		for _, line := range c.Header {
			name, value, _ := strings.Cut(line, ":")
			header.Add(strings.TrimSpace(name), strings.TrimSpace(os.ExpandEnv(value)))
		}
		return mcpproxy.Remote{URL: c.URL, Header: header}, nil
	}
	return mcpproxy.Command{Argv: c.Command, Log: os.Stderr}, nil
}
