-- Limits over a rolling window. A group is named by an HMAC of its values, under this ledger's own random key.
CREATE TABLE window_key (
    id     BIGINT PRIMARY KEY,
    secret TEXT NOT NULL
);

-- The longest window that any version has given a limit, which is how long its charges are kept.
CREATE TABLE window_limits (
    id      TEXT PRIMARY KEY,
    longest BIGINT NOT NULL
);

-- lapses_at is when the approval expires, 0 once it is redeemed, and -1 once the charge has been given back.
-- An amount is an exact fraction.
CREATE TABLE window_charges (
    id        TEXT NOT NULL,
    group_id  TEXT NOT NULL,
    limit_id  TEXT NOT NULL,
    at        BIGINT NOT NULL,
    amount    TEXT NOT NULL,
    lapses_at BIGINT NOT NULL,
    PRIMARY KEY (id, group_id)
);
CREATE INDEX window_charges_by_group ON window_charges (group_id, at);
CREATE INDEX window_charges_by_limit ON window_charges (limit_id, at);
CREATE INDEX window_charges_unredeemed ON window_charges (group_id, lapses_at) WHERE lapses_at > 0;

-- The sum of a group's charges that are later than since and have not been given back.
CREATE TABLE window_totals (
    group_id TEXT PRIMARY KEY,
    since    BIGINT NOT NULL,
    amount   TEXT NOT NULL,
    calls    BIGINT NOT NULL
);

-- The tokens that the judge has used for a tenant on the latest day, in UTC, on which it used any.
CREATE TABLE judge_tokens (
    tenant TEXT PRIMARY KEY,
    day    BIGINT NOT NULL,
    tokens BIGINT NOT NULL
);
