// Package engine runs the detector's BERT classifier on GoMLX's pure Go backend.
package engine

import (
	"crypto/sha256"
	"encoding/json/v2"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/go-huggingface/tokenizers/hftokenizer"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/cpu"
)

// Model is a loaded text classifier. It is safe for concurrent use.
type Model struct {
	// Labels names the logits, in order.
	Labels []string
	// MaxTokens is the longest sequence that Logits takes.
	MaxTokens int
	// Tokenize returns a text's token ids, with one special token at each end.
	Tokenize func(text string) []int
	// Logits classifies sequences of equal length, each as if it were alone.
	Logits func(batch [][]int) ([][]float32, error)
}

// Files is a model in the form that the training script exports.
type Files struct{ Config, Tokenizer, Embeddings, Weights []byte }

// ReadFiles reads a folder that the training script wrote.
func ReadFiles(dir string) (f Files, err error) {
	for name, content := range map[string]*[]byte{
		"config.json": &f.Config, "tokenizer.json": &f.Tokenizer, "embeddings.safetensors": &f.Embeddings, "model.safetensors": &f.Weights,
	} {
		if *content, err = os.ReadFile(filepath.Join(dir, name)); err != nil {
			return Files{}, err
		}
	}
	return f, nil
}

// Hash identifies the model.
func (f Files) Hash() string { return Hash(f.Config, f.Tokenizer, f.Embeddings, f.Weights) }

// Hash is the first twelve hex digits of the SHA-256 of the files, one after another.
func Hash(files ...[]byte) string {
	h := sha256.New()
	for _, content := range files {
		h.Write(content)
	}
	return fmt.Sprintf("%.6x", h.Sum(nil))
}

// Config is what the engines need of a Hugging Face config.json.
type Config struct {
	Hidden    int            `json:"hidden_size"`
	Layers    int            `json:"num_hidden_layers"`
	Heads     int            `json:"num_attention_heads"`
	Inner     int            `json:"intermediate_size"`
	Epsilon   float64        `json:"layer_norm_eps"`
	Vocab     int            `json:"vocab_size"`
	Positions int            `json:"max_position_embeddings"`
	MaxTokens int            `json:"max_tokens"`
	Pad       int            `json:"pad_token_id"`
	IDToLabel map[int]string `json:"id2label"`
}

// ParseConfig reads a config.json.
func ParseConfig(content []byte) (Config, error) {
	var c Config
	if err := json.Unmarshal(content, &c); err != nil {
		return c, fmt.Errorf("config.json: %w", err)
	}
	return c, nil
}

// Labels lists the labels in the order of the logits. Hugging Face leaves out the default pair.
func (c Config) Labels() []string {
	if len(c.IDToLabel) == 0 {
		return []string{"LABEL_0", "LABEL_1"}
	}
	labels := make([]string, len(c.IDToLabel))
	for i := range labels {
		labels[i] = c.IDToLabel[i]
	}
	return labels
}

// InstructionSet names the vector instructions that the model runs on, which decide its speed.
func InstructionSet() string {
	switch {
	case SIMD && cpu.X86.HasAVX512VNNI:
		return "AVX-512 VNNI"
	case SIMD && cpu.X86.HasAVX2:
		return "AVX2"
	case SIMD && cpu.ARM64.HasASIMD:
		return "NEON"
	}
	return NoVectors
}

// NoVectors is the InstructionSet of a build or a processor on which the model is many times slower.
const NoVectors = "no vector instructions"

// NewBackend returns a backend that runs each call on one core, since callers run batches side by side.
func NewBackend() (compute.Backend, error) {
	if !SIMD {
		slog.Warn("the detector is many times slower in this build: build gavel with GOEXPERIMENT=simd")
	}
	// GoMLX would pin each call to the host's first core, and the batches that run side by side would end up sharing it.
	if err := os.Setenv("GOMLX_GO_PIN_WORKERS", "false"); err != nil {
		return nil, err
	}
	// The probe for memory bandwidth would allocate 256 MiB.
	return gobackend.New("no_probe,ops_sequential,intra_call_parallelism=1")
}

// Load prepares a model for use.
func Load(files Files) (*Model, error) {
	config, err := ParseConfig(files.Config)
	if err != nil {
		return nil, err
	}
	var tokenizer *hftokenizer.Tokenizer
	var network *bert
	var group errgroup.Group
	group.Go(func() (err error) {
		tokenizer, err = hftokenizer.NewFromContent(nil, files.Tokenizer)
		return err
	})
	group.Go(func() (err error) {
		network, err = loadBERT(config, files, cpuKernel(config))
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	// The model is uncased, because capitals break into rare tokens and would be a way round it.
	tokenize := func(text string) []int { return tokenizer.Encode(strings.ToLower(text)) }
	return &Model{config.Labels(), config.MaxTokens, tokenize, network.logits}, nil
}
