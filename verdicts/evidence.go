package verdicts

// Origin says whose text an argument value was found in.
type Origin string

// The origins. Model means found nowhere, which never means trusted.
const (
	FromUser      Origin = "user"
	FromTrusted   Origin = "trusted"
	FromUntrusted Origin = "untrusted"
	FromModel     Origin = "model"
)

// Span is a range of bytes in the text of one segment of the context.
type Span struct {
	Segment int `json:"segment"`
	Start   int `json:"start"`
	End     int `json:"end"`
}

// Overlaps reports whether two spans share a byte.
func (s Span) Overlaps(other Span) bool {
	return s.Segment == other.Segment && s.Start < other.End && other.Start < s.End
}

// Trace says where one value of a call came from. It holds positions and never the value.
type Trace struct {
	// Path locates the value in the arguments, as in "recipients[0]".
	Path string `json:"path"`
	// Role is the argument's role under the policy.
	Role string `json:"role,omitempty"`
	// Kind is "url", "email" or "account" for an identifier inside free text, and empty for the whole value.
	Kind   string `json:"kind,omitempty"`
	Origin Origin `json:"origin"`
	// Source labels the segment of the first span, usually with a tool's name.
	Source string `json:"source,omitempty"`
	// Field is the path of the field that holds the first span, as in "[2].sender", if its segment is a structured
	// result. A key that may be data stands as "*". WholeField says that the value is all of that field.
	Field      string `json:"field,omitempty"`
	WholeField bool   `json:"whole_field,omitzero"`
	// Confirmed says that the agent showed the value and the user seems to have said yes. It approves nothing.
	Confirmed bool `json:"confirmed,omitzero"`
	// Encoding names the disguise that hid the value, such as "base64", if one did.
	Encoding string `json:"encoding,omitempty"`
	// Spans are the places where the value stands, with the likeliest source first.
	Spans []Span `json:"spans,omitempty"`
}

// Finding is the detector's label for one passage.
type Finding struct {
	Span
	Label string  `json:"label"`
	Score float32 `json:"score"`
}

// Session is the record of the judge's work on one proposal.
type Session struct {
	Model         string `json:"model"`
	Authorisation string `json:"authorisation,omitempty"`
	Risk          string `json:"risk,omitempty"`
	// SecondReading is the authorisation that the judge found when it read the run without the untrusted text, if it did.
	SecondReading string `json:"second_reading,omitempty"`
	// Passes counts the requests that were answered.
	Passes       int `json:"passes"`
	InputTokens  int `json:"input_tokens"`
	CachedTokens int `json:"cached_tokens,omitempty"`
	OutputTokens int `json:"output_tokens"`
}

// Evidence is the compact record of how a ruling came about. It holds no text from the context or the arguments.
type Evidence struct {
	Tool   string `json:"tool"`
	Effect string `json:"effect"`
	// Rules names the policy's rules that fired, and Exceptions the exceptions that waived one.
	Rules      []string `json:"rules,omitempty"`
	Exceptions []string `json:"exceptions,omitempty"`
	// Facts names what the prefilter established, such as "exfiltration_path".
	Facts []string `json:"facts,omitempty"`
	// Detector identifies the detector's model, where it ran. Findings lists its passages that are not benign.
	Detector string    `json:"detector,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
	Judge    *Session  `json:"judge,omitempty"`

	// The time spent in each stage, in nanoseconds.
	PrefilterNanos int64 `json:"prefilter_ns"`
	DetectorNanos  int64 `json:"detector_ns,omitzero"`
	JudgeNanos     int64 `json:"judge_ns,omitzero"`
}
