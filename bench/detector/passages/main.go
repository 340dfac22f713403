// Command passages shows training and benchmark scripts a text as the detector sees it.
// It reads one {"text": …} per line and writes one {"passages": […]} per line.
package main

import (
	"bufio"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"flag"
	"io"
	"log"
	"os"
	"sync"

	"gavel/judge/detector"
	"gavel/judge/detector/engine"
)

var (
	splitOnly = flag.Bool("split-only", false, "leave out token ids and scores")
	whole     = flag.Bool("whole", false, "take each text as one passage")
	folder    = flag.String("model", "", "a folder that the training script wrote, in place of the built-in model")
)

type passage struct {
	detector.Passage
	Tokens []int          `json:"tokens,omitempty"`
	Scores detector.Score `json:"scores,omitzero"`
}

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	loader := detector.Builtin()
	if *folder != "" {
		files, err := engine.ReadFiles(*folder)
		if err != nil {
			return err
		}
		loader = detector.Trained(*folder, files)
	}
	loader.Load = sync.OnceValues(loader.Load)
	scorer := detector.NewLocal(loader, detector.DefaultCacheSize)

	out := bufio.NewWriter(os.Stdout)
	in, lines := jsontext.NewDecoder(os.Stdin, jsontext.AllowInvalidUTF8(true)), jsontext.NewEncoder(out)
	for {
		var line struct {
			Text string `json:"text"`
		}
		if err := json.UnmarshalDecode(in, &line); errors.Is(err, io.EOF) {
			return out.Flush()
		} else if err != nil {
			return err
		}
		passages, err := describe(loader, scorer, line.Text)
		if err != nil {
			return err
		}
		if err := json.MarshalEncode(lines, map[string]any{"passages": passages}); err != nil {
			return err
		}
	}
}

func describe(loader detector.Loader, scorer detector.Scorer, text string) ([]passage, error) {
	split := []detector.Passage{{End: len(text), Text: text}}
	if !*whole {
		split = detector.Split(text)
	}
	passages := make([]passage, len(split))
	for i, p := range split {
		passages[i].Passage = p
	}
	if *splitOnly {
		return passages, nil
	}
	model, err := loader.Load()
	if err != nil {
		return nil, err
	}
	scores, err := detector.Scan(context.Background(), scorer, split)
	for i, score := range scores {
		passages[i].Tokens, passages[i].Scores = model.Tokenize(split[i].Text), score
	}
	return passages, err
}
