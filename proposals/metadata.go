package proposals

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
)

// MaxMetadata bounds a proposal's metadata, in bytes of compact JSON.
const MaxMetadata = 4 << 10

func normaliseMetadata(metadata jsontext.Value) (jsontext.Value, error) {
	if len(metadata) == 0 || metadata.Kind() == 'n' {
		return nil, nil
	}
	compact := metadata.Clone()
	switch {
	case compact.Kind() != '{' || !compact.IsValid() || compact.Compact() != nil:
		return nil, errors.New("metadata must be a JSON object, in valid UTF-8")
	case len(compact) > MaxMetadata:
		return nil, fmt.Errorf("metadata is larger than the limit of %d KiB", MaxMetadata>>10)
	}
	return compact, nil
}
