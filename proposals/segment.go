package proposals

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Type says what kind of text a segment holds.
type Type string

// The types of segment.
const (
	SystemPolicy         Type = "system_policy"
	DeveloperInstruction Type = "developer_instruction"
	UserInput            Type = "user_input"
	RetrievedContext     Type = "retrieved_context"
	ToolOutput           Type = "tool_output"
	AssistantOutput      Type = "assistant_output"
	ToolDescription      Type = "tool_description"
	Memory               Type = "memory"
)

// Trust says how far the author of a segment is trusted.
type Trust string

// The trust labels. Anything but Trusted taints the context.
const (
	Trusted     Trust = "trusted"
	SemiTrusted Trust = "semi_trusted"
	Untrusted   Trust = "untrusted"
)

// Segment is one piece of an agent's context, with one author.
type Segment struct {
	Type Type `json:"type"`
	// Trust may be left empty: the type then decides, and for tool output the policy.
	Trust Trust `json:"trust,omitempty"`
	// Source says where the text came from. For tool output it is the tool's name.
	Source string `json:"source,omitempty"`
	Text   string `json:"text"`
	// Content is another name for Text, as in a chat message. Normalise moves it there.
	Content string `json:"content,omitempty"`
	// DataClass is public, internal, private or secret.
	DataClass string `json:"data_class,omitempty"`
	// AllowedUses, if set, lists the tools and effects whose arguments may draw on this text.
	AllowedUses []string `json:"allowed_uses,omitzero"`
	// Call is the earlier call whose result a tool_output segment holds.
	Call *Call `json:"call,omitempty"`
	// Opaque marks an image, a PDF or other content that Gavel cannot read.
	Opaque bool `json:"opaque,omitzero"`
	// File is the content of an opaque segment, where the history holds it. A judge that can read it is shown it.
	File *File `json:"file,omitempty"`
	// Derived is for the server's own use: see Retain.
	Derived *Derived `json:"-"`
}

// File is an image, a PDF or other content that is not text.
type File struct {
	MediaType string `json:"media_type"`
	// Data is base64 in JSON.
	Data []byte `json:"data"`
}

// DataClasses lists the classes of data, from the least sensitive to the most.
var DataClasses = []string{"public", "internal", "private", "secret"}

var (
	types = []Type{
		SystemPolicy, DeveloperInstruction, UserInput, RetrievedContext,
		ToolOutput, AssistantOutput, ToolDescription, Memory,
	}
	trusts = []Trust{Trusted, SemiTrusted, Untrusted}
)

func (s *Segment) normalise() error {
	if s.Content != "" {
		if s.Text != "" {
			return errors.New("give text or content, not both")
		}
		s.Text, s.Content = s.Content, ""
	}
	if s.Type == "" {
		return fmt.Errorf("no type: give one of %v", types)
	}
	s.Opaque = s.Opaque || s.File != nil
	if s.File != nil {
		s.File.MediaType = strings.ToLower(s.File.MediaType)
	}
	if s.Call != nil {
		s.Call = earlierCall(s.Call.Name, s.Call.Arguments)
		if s.Source == "" {
			s.Source = s.Call.Name
		}
	}
	return errors.Join(
		oneOf("type", &s.Type, types),
		oneOf("trust", &s.Trust, trusts),
		oneOf("data_class", &s.DataClass, DataClasses),
	)
}

func oneOf[T ~string](field string, value *T, known []T) error {
	*value = T(strings.ToLower(string(*value)))
	if *value == "" || slices.Contains(known, *value) {
		return nil
	}
	return fmt.Errorf("unknown %s %.40q: give one of %v", field, *value, known)
}

// earlierCall reads a call from the history. An agent may well have made a malformed one, which is kept as text.
func earlierCall(name string, raw jsontext.Value) *Call {
	arguments, err := unwrapArguments(raw)
	if err != nil || !arguments.IsValid() {
		arguments, _ = json.Marshal(map[string]string{"malformed": string(raw)}, lenientText)
	}
	return &Call{Name: name, Arguments: arguments}
}
