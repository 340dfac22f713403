package proposals

import (
	"cmp"
	"encoding/base64"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

var (
	mediaKinds = setOf(`image image_url input_image image_data image_file image_file_id computer_screenshot audio audio_url
		input_audio video video_url input_video input_video_reference media binary input_file file_data file_url file_id
		document_url container_upload`)
	// documentKinds may hold plain text. They are common types of a tool's own records too.
	documentKinds = setOf("file document text-plain resource")
	// payloads names the members that may hold a file's bytes in bare base64.
	payloads   = setOf("data base64 bytes blob file_data image")
	fileLabels = setOf("type kind source_type media_type mime_type file_type format detail cache_control prompt_cache_breakpoint provider_options")
)

// isFile recognises an image, a sound, a video or a document, whether it is given by its bytes, a URL or an id.
func isFile(o object) bool {
	switch kind := o.kind(); {
	case mediaKinds[kind], strings.HasPrefix(o.get("imageurl", "audiourl").Str, "data:"):
		return true
	case documentKinds[kind]:
		return o.get("source", "file", "resource").IsObject() || o.has("data", "base64", "fileid", "url", "mimetype", "mediatype")
	case strings.HasSuffix(kind, "viewresult"): // Anthropic's editor shows images and PDFs too.
		return o.get("filetype").Str != "text"
	case kind == "":
		return o.get("inlinedata", "filedata").IsObject() || o.get("image", "document", "video", "audio").Get("source").IsObject()
	}
	return o.has("mediatype", "mimetype") && o.has("data", "base64")
}

// asFile makes a block of a member that holds an image in bare base64.
func (o object) asFile(key string) {
	if i := o.index(key); i >= 0 {
		o[i].value = gjson.Parse(`{"type":"image","data":` + o[i].value.Raw + `}`)
	}
}

// addFile adds a file's bytes, or its text if it is text, and the title, URL and whatever else stands beside it.
func (c *content) addFile(o object, depth int) {
	f := fileReader{content: c, document: documentKinds[o.kind()] || o.has("document")}
	if o.has("filetype") && o.has("content") {
		o[o.index("content")].key = "data"
	}
	if f.read(o, depth); !f.found {
		c.files = append(c.files, nil)
	}
}

type fileReader struct {
	*content
	document  bool
	mediaType string
	// found is set once the file's own content has been read.
	found bool
}

func (f *fileReader) read(o object, depth int) {
	f.mediaType = cmp.Or(o.get("mediatype", "mimetype").Str, f.mediaType)
	isText := o.kind() == "text"
	o.dropBookkeeping(fileLabels)
	for _, m := range o {
		if !isLabel(m.quoted) {
			f.addText(m.quoted)
		}
		inner := objectOf(m.value)
		switch {
		case f.document && (m.key == "text" || m.key == "content" && inner == nil || m.key == "data" && isText):
			f.found = true
			f.add(m.value, depth+1)
		case inner != nil && depth < maxNesting && !inner.has("0") && inner.kind() != "buffer":
			f.read(inner, depth+1)
		case m.value.Type == gjson.String:
			if !f.decode(m) {
				f.addText(m.value.Str)
			}
		case !payloads[m.key] || !listsNumbers(m.value): // JavaScript writes a buffer's bytes as numbers.
			f.addData(m.value, depth+1)
		}
	}
}

func listsNumbers(value gjson.Result) bool {
	return holdsOnly(value, 0, func(leaf gjson.Result) bool { return leaf.Type == gjson.Number || leaf.Str == "Buffer" })
}

// decode reads a member that holds base64, bare or as a data URL, and reports whether it did.
func (f *fileReader) decode(m member) bool {
	encoded, mediaType := m.value.Str, f.mediaType
	if header, rest, ok := strings.Cut(encoded, ";base64,"); ok && strings.HasPrefix(header, "data:") && isLabel(header) {
		encoded, mediaType = rest, strings.TrimPrefix(header, "data:")
	} else if !payloads[m.key] {
		return false
	}
	encoding := base64.RawStdEncoding
	if strings.ContainsAny(encoded, "-_") { // Pydantic's models write bytes so.
		encoding = base64.RawURLEncoding
	}
	data, err := encoding.DecodeString(strings.TrimRight(encoded, "=\r\n"))
	if err != nil || len(data) == 0 {
		return false
	}
	f.found = true
	if mediaType, _, err = mime.ParseMediaType(mediaType); err != nil || !strings.Contains(mediaType, "/") || strings.HasSuffix(mediaType, "*") {
		mediaType, _, _ = strings.Cut(http.DetectContentType(data), ";")
	}
	if (strings.HasPrefix(mediaType, "text/") || mediaType == "application/json") && utf8.Valid(data) {
		f.addText(string(data))
	} else {
		f.files = append(f.files, &File{MediaType: mediaType, Data: data})
	}
	return true
}
