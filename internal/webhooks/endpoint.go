// Package webhooks announces escalations and their resolutions to other systems.
package webhooks

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"gavel/internal/outbound"
)

// timeout bounds one attempt. Standard Webhooks advises 15 to 30 seconds.
const timeout = 15 * time.Second

// Endpoint is a URL that is notified of escalations.
type Endpoint struct {
	// name identifies the endpoint in the ledger and the log. Its URL can be a secret, and appears in neither.
	name, url string
	keys      [][]byte
	body      func(message) any
}

// FromEnv returns the endpoints that GAVEL_WEBHOOK_URL and GAVEL_SLACK_WEBHOOK_URL name.
func FromEnv(getenv func(string) string) ([]Endpoint, error) {
	var endpoints []Endpoint
	for _, kind := range []struct {
		setting string
		Endpoint
	}{
		{"GAVEL_WEBHOOK_URL", Endpoint{name: "webhook", body: func(m message) any { return m }}},
		{"GAVEL_SLACK_WEBHOOK_URL", Endpoint{name: "slack", body: message.slack}},
	} {
		if kind.url = strings.TrimSpace(getenv(kind.setting)); kind.url == "" {
			continue
		}
		if _, ok := outbound.ParseURL(kind.url); !ok {
			return nil, fmt.Errorf("%s is not an http or https URL", kind.setting)
		}
		if kind.name == "webhook" {
			var err error
			if kind.keys, err = parseSecrets(getenv("GAVEL_WEBHOOK_SECRET")); err != nil {
				return nil, err
			}
		}
		endpoints = append(endpoints, kind.Endpoint)
	}
	return endpoints, nil
}

var errSecret = errors.New(`GAVEL_WEBHOOK_SECRET must be "whsec_" and the base64 of 24 to 64 random bytes; ` +
	`make one with: echo "whsec_$(openssl rand -base64 32)"`)

// parseSecrets reads one secret, or several during a rotation.
func parseSecrets(text string) (keys [][]byte, err error) {
	for secret := range strings.FieldsSeq(text) {
		key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
		if err != nil || len(key) < 24 || len(key) > 64 {
			return nil, errSecret
		}
		keys = append(keys, key)
	}
	if keys == nil {
		return nil, errSecret
	}
	return keys, nil
}

// refusal is an answer other than 2xx.
type refusal struct {
	status     int
	retryAfter time.Duration
}

func (r *refusal) Error() string { return fmt.Sprintf("the endpoint answered %d", r.status) }

// post makes one attempt.
func (e Endpoint) post(ctx context.Context, client *http.Client, id string, m message) error {
	body, err := json.Marshal(e.body(m), json.Deterministic(true))
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "gavel")
	if now := time.Now(); e.keys != nil {
		request.Header.Set("Webhook-Id", id)
		request.Header.Set("Webhook-Timestamp", strconv.FormatInt(now.Unix(), 10))
		request.Header.Set("Webhook-Signature", sign(e.keys, id, now, body))
	}
	response, err := client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // The wrapper quotes the URL.
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4096) // Reading a short answer keeps the connection.
	if response.StatusCode/100 == 2 {
		return nil
	}
	return &refusal{response.StatusCode, outbound.RetryAfter(response.Header)}
}
