-- What a pipeline gave with a proposal, to be handed back with its verdict.
ALTER TABLE verdicts ADD COLUMN idempotency_key TEXT NOT NULL DEFAULT '';
ALTER TABLE verdicts ADD COLUMN metadata TEXT NOT NULL DEFAULT '';
UPDATE pending SET admission = REPLACE(admission, '"TaskID":', '"task_id":');

-- What the analyst told the agent, redacted like the note.
ALTER TABLE escalations ADD COLUMN reason TEXT NOT NULL DEFAULT '';

-- A task's idle time starts no sooner than held_until, when its last case or analyst's approval ends.
ALTER TABLE tasks ADD COLUMN held_until BIGINT NOT NULL DEFAULT 0;
UPDATE tasks SET held_until = COALESCE((SELECT MAX(e.expires_at) FROM escalations e
    WHERE e.tenant = tasks.tenant AND e.task_id = tasks.id AND e.task_id <> '' AND e.outcome = ''), 0) WHERE expires_at > 0;
UPDATE tasks SET expires_at = held_until + expires_at - touched_at WHERE held_until > touched_at;

-- The open or escalated proposals of open tasks, which a retry of the same call may join.
CREATE TABLE joinable (
    generation TEXT NOT NULL,
    digest     TEXT NOT NULL,
    id         TEXT NOT NULL,
    terms      TEXT NOT NULL,
    action     TEXT NOT NULL,
    PRIMARY KEY (generation, digest, id)
);

-- Earlier denials still hold in their tasks. Their terms were not recorded, and empty ones match any retry.
-- A line that begins with an engine's name runs on that engine alone.
INSERT INTO joinable SELECT
-- sqlite: t.state ->> 'life',
-- postgres: CAST(t.state AS JSON) ->> 'life',
    e.digest, e.id, '', 'approval_required'
    FROM escalations e JOIN tasks t ON t.tenant = e.tenant AND t.id = e.task_id
    WHERE e.outcome = 'deny' AND t.expires_at > 0;

-- What approvals that are not yet redeemed would add to their tasks' totals.
CREATE TABLE reservations (
    id         TEXT PRIMARY KEY,
    tenant     TEXT NOT NULL,
    task_id    TEXT NOT NULL,
    charges    TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX reservations_by_task ON reservations (tenant, task_id, expires_at);
