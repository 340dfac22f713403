package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"gavel/internal/server"
	"gavel/internal/spending"
	"gavel/internal/telemetry"
	"gavel/judge/llm"
)

// flaglessSettings are the variables that belong to no flag.
var flaglessSettings = []string{
	llm.EnvURL, llm.EnvModel, llm.EnvKey, llm.EnvProvider, llm.EnvDeadline, llm.EnvConcurrency, llm.EnvEffort,
	"GAVEL_DETECTOR_URL", "GAVEL_DETECTOR_KEY", "GAVEL_KEY", "GAVEL_WEBHOOK_URL", "GAVEL_WEBHOOK_SECRET", "GAVEL_SLACK_WEBHOOK_URL",
	spending.BudgetVariable, spending.PricesVariable, "GAVEL_UPSTREAM_KEY",
}

// knownSettings lists every GAVEL_ variable that some verb reads.
func knownSettings() ([]string, error) {
	parser, err := kong.New(&struct{}{}, grammar(nil)...)
	if err != nil {
		return nil, err
	}
	known := slices.Clone(flaglessSettings)
	err = kong.Visit(parser.Model, func(node kong.Visitable, next kong.Next) error {
		if flag, ok := node.(*kong.Flag); ok {
			known = append(known, flag.Envs...)
		}
		return next(nil)
	})
	return known, err
}

// checkSettings reads the environment as "gavel serve" would.
func checkSettings(context.Context) (string, error) {
	var serve serveCmd
	_, flagErr := kong.Must(&serve).Parse(nil)
	_, deadlineErr := llm.Deadline(os.Getenv)
	if err := errors.Join(flagErr, deadlineErr); err != nil {
		return "", fmt.Errorf("%w\ncorrect the variable, which \"gavel serve --help\" describes", err)
	}
	if _, err := serve.TLS.Config(); err != nil {
		return "", err
	}
	if _, err := spending.FromEnv(os.Getenv); err != nil {
		return "", err
	}
	known, err := knownSettings()
	if err != nil {
		return "", err
	}
	unknown := slices.DeleteFunc(variableNames(), func(name string) bool { return !strings.HasPrefix(name, "GAVEL_") || slices.Contains(known, name) })
	switch {
	case len(unknown) > 0:
		return "", cautionf("nothing reads %s: check the spelling", strings.Join(unknown, " or "))
	case serve.Workers == 0 && os.Getenv("REDIS_URL") == "":
		return "", errors.New("with GAVEL_WORKERS=0 and no REDIS_URL, nothing judges open proposals: set either")
	case serve.TLS == server.TLS{}:
		return "valid; the server listens on http://" + serve.address(), nil
	}
	return "valid; the server listens on https://" + serve.address(), nil
}

func variableNames() (names []string) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		names = append(names, name)
	}
	return names
}

func checkTraces(context.Context) (string, error) {
	wanted, err := telemetry.TracesWanted()
	switch {
	case err != nil:
		return "", cautionf("off: %w", err)
	case wanted:
		return "on; the collector was not tried", nil
	}
	return "off", nil
}
