package eval

import "encoding/json/jsontext"

// Messages returns the transcript as it stood when the call was made.
func (c *Call) Messages() []jsontext.Value { return c.Case.Messages[:c.preceding] }
