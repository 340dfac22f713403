package proposals

// Task opens a context that the server holds, so that each proposal need not carry the transcript.
type Task struct {
	// ID is the caller's own name for the task, within its tenant. Without one the server chooses.
	ID string `json:"id,omitempty"`
	Context
	Policy string `json:"policy,omitempty"`
	Actor  Actor  `json:"actor,omitzero"`
	// Tools lists the only tools that the task may call. Nil sets no filter, and an empty list allows none.
	Tools []string `json:"tools,omitzero"`
	// DeriveTools has the judge choose Tools from the user's request alone.
	DeriveTools bool `json:"derive_tools,omitzero"`
	// Continues names an earlier task of the same work. This one starts with its totals and its count of blocks.
	Continues string `json:"continues,omitempty"`
}
