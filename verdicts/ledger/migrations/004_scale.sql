-- On PostgreSQL, writers draw their events' numbers side by side.
-- postgres: CREATE SEQUENCE audit_numbers;
-- postgres: SELECT setval('audit_numbers', audit_seq) FROM ledger WHERE audit_seq > 0;

-- A write that finds its row gone or taken ends its own transaction, so that the commit can be sent along with it.
-- postgres: CREATE FUNCTION refuse() RETURNS void LANGUAGE plpgsql AS
-- postgres:     'BEGIN RAISE ''Gavel gave up a write that came second or passed a limit, which is no fault'' USING ERRCODE = ''GV001''; END';

-- A snapshot refers to the first task_parts of the text whose owner is task_text. size is the length of body.
ALTER TABLE raw ADD COLUMN task_text TEXT NOT NULL DEFAULT '';
ALTER TABLE raw ADD COLUMN task_parts BIGINT NOT NULL DEFAULT 0;
ALTER TABLE raw ADD COLUMN size BIGINT NOT NULL DEFAULT 0;
UPDATE raw SET size = octet_length(body);
CREATE INDEX raw_by_task ON raw (task_text, task_parts) WHERE task_text <> '';

-- A tenant's quotas are counted from these.
CREATE INDEX raw_by_tenant ON raw (tenant, size);
CREATE INDEX tasks_open ON tasks (tenant) WHERE expires_at > 0;

-- Most of these rows last a second, which does not repay compressing them or storing them apart.
-- postgres: ALTER TABLE raw SET (toast_tuple_target = 8160), ALTER COLUMN body SET STORAGE EXTERNAL;
-- postgres: ALTER TABLE pending SET (toast_tuple_target = 8160);
