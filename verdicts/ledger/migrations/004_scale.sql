-- A line that begins "postgres:" runs on PostgreSQL alone. There, writers draw their events' numbers side by side.
-- postgres: CREATE SEQUENCE audit_numbers;
-- postgres: SELECT setval('audit_numbers', audit_seq) FROM ledger WHERE audit_seq > 0;
SELECT 1;
