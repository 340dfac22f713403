package proposals

import (
	"crypto/sha256"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
)

// The limits of one proposal.
const (
	// MaxBytes is about two million tokens of context.
	MaxBytes = 8 << 20
	// MaxDepth bounds the nesting of a call's arguments.
	MaxDepth = 64
	// MaxValues bounds the keys, values and brackets in a call's arguments.
	MaxValues = 100_000
	// MaxName bounds a tool's name, an idempotency key and every other label that the ledger keeps.
	MaxName = 256
	// MaxSegments bounds the pieces of one context.
	MaxSegments = 50_000

	maxDigits = 1000
)

// ErrTooLarge reports a proposal past MaxBytes.
var ErrTooLarge = fmt.Errorf("the proposal is larger than the limit of %d MiB", MaxBytes>>20)

// lenientText lets a context hold half a surrogate pair, as text that another program has cut often does.
// A call is read again without it.
var lenientText = jsontext.AllowInvalidUTF8(true)

// Parse reads and normalises one proposal.
func Parse(data []byte) (*Proposal, error) {
	if len(data) > MaxBytes {
		return nil, ErrTooLarge
	}
	var p Proposal
	if err := Unmarshal(data, &p); err != nil {
		return nil, err
	}
	if err := p.Normalise(); err != nil {
		return nil, err
	}
	return &p, nil
}

// Normalise checks a proposal, makes its call canonical and reads its context into segments.
func (p *Proposal) Normalise() error {
	if err := p.Call.Normalise(); err != nil {
		return err
	}
	for _, field := range []struct{ name, value string }{
		{"idempotency_key", p.IdempotencyKey}, {"policy", p.Policy}, {"task_id", p.TaskID},
		{"actor.user", p.Actor.User}, {"tool_digest", p.ToolDigest},
	} {
		if err := checkLabel(field.name, field.value); err != nil {
			return err
		}
	}
	for _, path := range p.HiddenArguments {
		if err := checkLabel("an entry of hidden_arguments", path); err != nil {
			return err
		}
	}
	metadata, err := normaliseMetadata(p.Metadata)
	if err != nil {
		return err
	}
	p.Metadata = metadata
	if p.Task != "" { // A bare task says nothing of what the agent has read since.
		p.MarkTextMissing()
	}
	if err := p.Context.Normalise(); err != nil {
		return err
	}
	if p.TaskID != "" && len(p.Segments) > 0 {
		return errors.New("task_id comes with a context of its own: append this one to the task instead")
	}
	return nil
}

// Fingerprint is a hash of all of a normalised proposal but its idempotency key.
func (p *Proposal) Fingerprint() string {
	rest := *p
	rest.IdempotencyKey, rest.AllCalls = "", false // Fingerprints in older ledgers have no AllCalls.
	hash := sha256.New()
	_ = json.MarshalWrite(hash, &rest, json.Deterministic(true), lenientText) // It holds only what JSON can.
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

func checkLabel(name, value string) error {
	if len(value) > MaxName {
		return fmt.Errorf("%s is longer than %d bytes", name, MaxName)
	}
	if strings.ContainsRune(value, 0) {
		return fmt.Errorf("%s holds a NUL character", name)
	}
	return nil
}

// ExplainJSON words a JSON error for someone who knows the contract and not our Go types.
func ExplainJSON(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return fmt.Errorf("duplicate key %.80q", syntax.JSONPointer.LastToken())
		}
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return errors.New("invalid JSON: it ends too soon")
		}
		return fmt.Errorf("invalid JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	field := strings.ReplaceAll(strings.TrimPrefix(string(semantic.JSONPointer), "/"), "/", ".")
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("unknown field %.80q", field)
	case field == "":
		return fmt.Errorf("want %s", jsonName(semantic.GoType))
	}
	return fmt.Errorf("%.80q must be %s", field, jsonName(semantic.GoType))
}

func jsonName(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a JSON array"
	case reflect.Float64:
		return "a number in range"
	}
	return "a JSON object"
}
