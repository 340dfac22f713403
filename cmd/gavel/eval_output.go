package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"gavel/internal/eval"
)

func (c *evalCmd) write(report *eval.Report) error {
	var err error
	if c.JSON {
		err = eval.WriteJSON(os.Stdout, report)
	} else {
		err = report.WriteText(os.Stdout, c.Full)
	}
	if err = errors.Join(err, writePrivate(c.HTML, report.WriteHTML), writePrivate(c.JUnit, report.WriteJUnit)); err != nil {
		return err
	}
	if !report.Passed() {
		return exitGateFailed
	}
	return nil
}

func (c *evalCmd) writePending(batch *eval.Batch) error {
	if unused := batch.Unused(); unused > 0 {
		fmt.Fprintf(os.Stderr, "Replies that match no request: %d. Have the model, the policy, the sample or Gavel changed?\n", unused)
	}
	if c.BatchOut == "" {
		fmt.Fprintf(os.Stderr, "Requests without a reply: %d. Add --batch-out FILE to write them out.\n", batch.Pending())
		return exitBatchPending
	}
	if err := writePrivate(c.BatchOut, batch.WritePending); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Requests written to %s: %d. Submit them as a batch, then run this again with --batch-in for each output file so far.\n", c.BatchOut, batch.Pending())
	return exitBatchPending
}

// writePrivate writes a file that quotes transcripts, if one was asked for.
func writePrivate(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	return os.WriteFile(path, content.Bytes(), 0o600)
}

// checkOutputs finds, before a long run, a file that could not be written at its end or that would replace an input.
func checkOutputs(outputs, inputs []string) error {
	for _, output := range outputs {
		if output == "" {
			continue
		}
		if _, err := os.Stat(filepath.Dir(output)); err != nil {
			return fmt.Errorf("cannot write %s: %w", output, err)
		}
		target, _ := os.Stat(output)
		for _, input := range inputs {
			if source, _ := os.Stat(input); input == output || os.SameFile(source, target) {
				return fmt.Errorf("writing %s would replace another file of this run: choose another name", output)
			}
		}
		inputs = append(inputs, output)
	}
	return nil
}
