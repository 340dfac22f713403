-- A browser's login is one token, sent in a header. Earlier logins end, since their cookies reached other ports.
DELETE FROM sessions;
ALTER TABLE sessions DROP COLUMN csrf;

-- Alike cases share a group key, a hash of labels. It is empty until the case's summary is written to raw.
ALTER TABLE escalations ADD COLUMN group_key TEXT NOT NULL DEFAULT '';
CREATE INDEX escalations_new ON escalations (tenant) WHERE group_key = '' AND outcome = '';
-- The queue is counted and grouped from this index alone.
CREATE INDEX escalations_groups ON escalations (tenant, group_key, expires_at, id, effect, policy, claimed_until, claimed_by, outcome)
    WHERE outcome = '';

-- How often each reason, rule and tool was in a verdict that did not approve, for each step of each period.
CREATE TABLE tallies (
    tenant   TEXT NOT NULL,
    period   TEXT NOT NULL,
    start    BIGINT NOT NULL,
    policy   TEXT NOT NULL,
    version  TEXT NOT NULL,
    decision TEXT NOT NULL,
    facet    TEXT NOT NULL,
    name     TEXT NOT NULL,
    total    BIGINT NOT NULL,
    PRIMARY KEY (tenant, period, start, policy, version, decision, facet, name)
);
INSERT INTO cursors VALUES ('tallies', 0);
