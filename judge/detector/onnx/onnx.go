// Package onnx loads other people's text classifiers, exported to ONNX as Hugging Face lays them out.
package onnx

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/go-huggingface/hub"
	"github.com/gomlx/go-huggingface/tokenizers/hftokenizer"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
	"github.com/gomlx/onnx-gomlx/onnx"
	"github.com/gomlx/onnx-gomlx/onnx/parser"

	"gavel/judge/detector"
	"gavel/judge/detector/engine"
)

// maxTokens is more than nearly any passage has, and within every BERT-like model's positions.
const maxTokens = 128

var hubName = regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*$`)

// Find locates a model in a folder, or else downloads it by its name on the Hugging Face hub.
func Find(ctx context.Context, name string) (detector.Loader, error) {
	repo := hub.NewLocal(name)
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		if files, err := engine.ReadFiles(name); err == nil {
			return detector.Trained(name, files), nil
		}
		name = filepath.Base(name)
	} else if err != nil && hubName.MatchString(name) {
		repo = hub.New(name).WithProgressBar(false)
		repo.Verbosity = 0
	} else {
		return detector.Loader{}, fmt.Errorf("model %q is neither a folder nor a hub name such as owner/model", name)
	}
	source, err := fetch(ctx, name, repo)
	if err != nil {
		return source, fmt.Errorf("model %s: %w", name, err)
	}
	return source, nil
}

func fetch(ctx context.Context, name string, repo *hub.Repo) (detector.Loader, error) {
	if err := repo.DownloadInfo(false); err != nil {
		return detector.Loader{}, fmt.Errorf("there is no such folder, and the hub did not list it (a gated model needs HF_TOKEN): %w", err)
	}
	wanted := []string{"config.json", "tokenizer.json", "model.onnx"}
	for i, file := range wanted {
		if !repo.HasFile(file) {
			wanted[i] = "onnx/" + file
		}
		if !repo.HasFile(wanted[i]) {
			return detector.Loader{}, fmt.Errorf(`it has no %s: export it with "optimum-cli export onnx --task text-classification"`, file)
		}
	}
	paths, err := repo.DownloadFilesCtx(ctx, wanted...)
	if err != nil {
		return detector.Loader{}, err
	}
	contents := make([][]byte, len(paths))
	for i, path := range paths {
		if contents[i], err = os.ReadFile(path); err != nil {
			return detector.Loader{}, err
		}
	}
	config, vocabulary := contents[0], contents[1]
	info := detector.Info{ID: name + "@" + engine.Hash(contents...)}
	return detector.Loader{
		Info: func() detector.Info { return info },
		Load: func() (*engine.Model, error) { return load(config, vocabulary, paths[2]) },
	}, nil
}

func load(configJSON, vocabulary []byte, path string) (*engine.Model, error) {
	config, err := engine.ParseConfig(configJSON)
	if err != nil {
		return nil, err
	}
	tokenizer, err := hftokenizer.NewFromContent(nil, vocabulary)
	if err != nil {
		return nil, err
	}
	network, err := parser.ParseFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading model.onnx: %w", err)
	}
	exec, err := compile(network)
	if err != nil {
		return nil, err
	}
	// Each sequence runs alone, since a quantised model scales by the whole batch.
	logits := func(batch [][]int) (all [][]float32, err error) {
		all = make([][]float32, len(batch))
		for i := 0; i < len(batch) && err == nil; i++ {
			all[i], err = run(exec, batch[i], config.Pad)
		}
		return all, err
	}
	return &engine.Model{Labels: config.Labels(), MaxTokens: maxTokens, Tokenize: tokenizer.Encode, Logits: logits}, nil
}

func compile(network onnx.Model) (*model.Exec, error) {
	if outputs, _ := network.Outputs(); !slices.Contains(outputs, "logits") {
		return nil, errors.New(`it is not a text classifier: model.onnx has no output named "logits"`)
	}
	backend, err := engine.NewBackend()
	if err != nil {
		return nil, err
	}
	store := model.NewStore()
	if err := network.VariablesToScope(store.RootScope()); err != nil {
		return nil, err
	}
	names, shapes := network.Inputs()
	return model.NewExec(backend, store, func(scope *model.Scope, ids, mask *graph.Node) *graph.Node {
		known := map[string]*graph.Node{"input_ids": ids, "attention_mask": mask, "token_type_ids": graph.ZerosLike(ids)}
		inputs := map[string]*graph.Node{}
		for i, name := range names {
			if known[name] != nil {
				inputs[name] = graph.ConvertDType(known[name], shapes[i].DType)
			}
		}
		return graph.ConvertDType(network.CallGraph(scope, ids.Graph(), inputs, "logits")[0], dtypes.Float32)
	})
}

// run pads a sequence to a power of two, since many exports need a program for each length.
func run(exec *model.Exec, ids []int, pad int) ([]float32, error) {
	length := max(16, 1<<bits.Len(uint(len(ids)-1)))
	padded, mask := slices.Repeat([]int64{int64(pad)}, length), make([]int64, length)
	for i, id := range ids {
		padded[i], mask[i] = int64(id), 1
	}
	logits, err := exec.Call1([][]int64{padded}, [][]int64{mask})
	if err != nil {
		return nil, err
	}
	defer logits.FinalizeAll() //nolint:errcheck // it only returns the buffer to a pool
	return tensors.CopyFlatData[float32](logits)
}
