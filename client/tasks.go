package client

import (
	"context"
	"net/http"

	"gavel/proposals"
)

// OpenTask starts a task, whose context the server holds, and returns the id that proposals give as TaskID.
// Opening an open task again changes nothing. A task that is opened within a guarded tool is a sub-agent's.
func (c *Client) OpenTask(ctx context.Context, task proposals.Task) (id string, err error) {
	task.Context = attributed(ctx, task.Context)
	return c.create(ctx, "/v1/tasks", task)
}

// AppendTask adds what the agent has read to a task's context.
func (c *Client) AppendTask(ctx context.Context, id string, segments ...proposals.Segment) error {
	return c.Do(ctx, http.MethodPost, taskPath(id)+"/segments", proposals.Context{Segments: segments}, nil)
}

// CloseTask ends a task and erases its context.
func (c *Client) CloseTask(ctx context.Context, id string) error {
	return c.Do(ctx, http.MethodDelete, taskPath(id), nil, nil)
}

func taskPath(id string) string { return "/v1/tasks/" + escape(id) }
