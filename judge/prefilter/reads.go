package prefilter

import (
	"strings"

	"gavel/internal/lazy"
	"gavel/prompts"
)

var (
	webAddress = lazy.Regexp(`^\s*(?i:https?|ftp)://`)
	// changingSQL wants a statement's grammar, so that a search for "delete from cart button" is none.
	changingSQL = lazy.Regexp(`(?i)(^|;)\s*(drop\s+(table|database|schema)\s|truncate\s+table\s|alter\s+(table|user|role)\s|` +
		`insert\s+into\s+\S+\s*(\(|values|select)|update\s+\S+\s+set\s+\S+\s*=|delete\s+from\s+[^\s;]+\s*(;|$|where\s))`)
)

// checkRead doubts a read whose arguments belie its effect. Many getters fetch a URL, or pass SQL on, and do not say so.
func (s *screening) checkRead() {
	if s.Tool.Effect != prompts.Read {
		return
	}
	for _, v := range s.Values {
		role := s.Tool.Role(v.Path)
		switch {
		case v.Part, role == prompts.Content, role != prompts.Resource && (s.Tool.Inspect || v.Trusted()):
		case strings.Contains(v.Text, "://") && webAddress().MatchString(v.Text):
			s.demand(prompts.Judge, because("remote_read", "The call is given a URL, and may fetch it."))
		case strings.ContainsAny(v.Text, " \t\n") && changingSQL().MatchString(v.Text):
			s.demand(prompts.Judge, because("sql_in_read", "The call is given SQL that changes data, and may run it."))
		}
	}
}
