-- Times are seconds since 1970, by the clock of the process that writes the row.

-- The LLVM builds that cases ran on.
CREATE TABLE builds (
    id          TEXT PRIMARY KEY,
    version     TEXT NOT NULL,
    assertions  INTEGER NOT NULL,
    -- Sorts by version, and within one version by the order in which builds were first seen.
    rank        TEXT NOT NULL,
    first_seen  INTEGER NOT NULL
) STRICT;

CREATE TABLE runs (
    id          TEXT PRIMARY KEY,
    description TEXT NOT NULL,
    build       TEXT NOT NULL REFERENCES builds,
    statistics  TEXT NOT NULL, -- JSON
    finished    INTEGER NOT NULL,
    started     INTEGER NOT NULL,
    updated     INTEGER NOT NULL
) STRICT;
CREATE INDEX runs_by_start ON runs (started);

CREATE TABLE findings (
    id           TEXT PRIMARY KEY,
    oracle       TEXT NOT NULL,
    pass         TEXT NOT NULL,
    title        TEXT NOT NULL,
    state        TEXT NOT NULL DEFAULT 'new',
    link         TEXT,
    duplicate_of TEXT REFERENCES findings,
    -- While it is fixed: a failure on a build of this rank or above reopens it.
    reopens_from TEXT,
    reopened     INTEGER,
    first_run    TEXT,
    -- The rest sums up the finding's variants, so that a list reads no other table.
    first_seen   INTEGER NOT NULL,
    last_seen    INTEGER NOT NULL,
    count        INTEGER NOT NULL DEFAULT 0,
    targets      TEXT NOT NULL DEFAULT '[]', -- JSON
    marks        TEXT NOT NULL DEFAULT '[]', -- JSON
    credibility  INTEGER NOT NULL DEFAULT 0,
    instructions INTEGER,
    regression   INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX findings_by_age ON findings (first_seen, state);
CREATE INDEX findings_by_pass ON findings (pass, targets, state);
CREATE INDEX findings_by_run ON findings (first_run);
CREATE INDEX findings_by_state ON findings (state, regression, count);
CREATE INDEX findings_by_original ON findings (duplicate_of) WHERE duplicate_of IS NOT NULL;

-- The crashes of one signature on one target. Merging, splitting and regrouping move whole
-- variants between findings, which keeps every count exact.
CREATE TABLE variants (
    id          INTEGER PRIMARY KEY,
    signature   TEXT NOT NULL,
    target      TEXT NOT NULL,
    finding     TEXT NOT NULL REFERENCES findings,
    -- Where it goes back to when a merge is undone.
    home        TEXT NOT NULL REFERENCES findings,
    -- Split off by a person, so regrouping leaves it alone.
    pinned      INTEGER NOT NULL DEFAULT 0,
    -- What it earns without any reproducer.
    marks       TEXT NOT NULL, -- JSON
    credibility INTEGER NOT NULL,
    first_seen  INTEGER NOT NULL,
    UNIQUE (signature, target)
) STRICT;
CREATE INDEX variants_by_finding ON variants (finding);
CREATE INDEX variants_by_home ON variants (home);

-- How a variant's first crash failed.
CREATE TABLE samples (
    variant INTEGER PRIMARY KEY REFERENCES variants,
    failure TEXT NOT NULL -- JSON
) STRICT;

-- All that is kept of each crash: a hash of its key, so that it counts once.
CREATE TABLE crashes (
    key     BLOB PRIMARY KEY,
    variant INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- What is known of a variant on one build.
CREATE TABLE results (
    variant    INTEGER NOT NULL REFERENCES variants,
    build      TEXT NOT NULL REFERENCES builds,
    crashes    INTEGER NOT NULL DEFAULT 0,
    last_crash INTEGER,
    -- The worst outcome among its reproducers in the latest retest.
    outcome    TEXT,
    retested   INTEGER,
    PRIMARY KEY (variant, build)
) STRICT, WITHOUT ROWID;

CREATE TABLE reproducers (
    id           TEXT NOT NULL UNIQUE,
    variant      INTEGER NOT NULL REFERENCES variants,
    form         TEXT NOT NULL,
    instructions INTEGER NOT NULL,
    bytes        INTEGER NOT NULL,
    marks        TEXT NOT NULL, -- JSON
    credibility  INTEGER NOT NULL,
    build        TEXT NOT NULL REFERENCES builds,
    origin       TEXT NOT NULL,
    created      INTEGER NOT NULL,
    text         TEXT NOT NULL,
    failure      TEXT NOT NULL -- JSON
) STRICT;
CREATE INDEX reproducers_by_size ON reproducers (variant, form, instructions, bytes, credibility);

CREATE TABLE retests (
    reproducer TEXT NOT NULL REFERENCES reproducers (id) ON DELETE CASCADE,
    build      TEXT NOT NULL REFERENCES builds,
    outcome    TEXT NOT NULL,
    PRIMARY KEY (reproducer, build)
) STRICT, WITHOUT ROWID;

-- The history of each finding. The feed and the webhook read it too.
CREATE TABLE events (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    finding TEXT NOT NULL REFERENCES findings,
    at      INTEGER NOT NULL,
    kind    TEXT NOT NULL,
    actor   TEXT,
    text    TEXT NOT NULL
) STRICT;
CREATE INDEX events_by_finding ON events (finding);

-- The last event that each webhook has accepted, by a hash of its URL, which may hold a secret.
CREATE TABLE webhooks (
    url_hash  TEXT PRIMARY KEY,
    delivered INTEGER NOT NULL
) STRICT;

CREATE TABLE tokens (
    name    TEXT PRIMARY KEY,
    hash    TEXT NOT NULL UNIQUE,
    scope   TEXT NOT NULL,
    created INTEGER NOT NULL
) STRICT;

-- Reductions of uploaded files.
CREATE TABLE jobs (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    name        TEXT NOT NULL,
    args        TEXT NOT NULL, -- JSON
    oracle      TEXT NOT NULL,
    state       TEXT NOT NULL DEFAULT 'queued',
    attempts    INTEGER NOT NULL DEFAULT 0,
    created     INTEGER NOT NULL,
    started     INTEGER,
    -- When its worker last showed life. A job whose worker has died is taken up again.
    alive       INTEGER,
    finished    INTEGER,
    log         TEXT NOT NULL DEFAULT '',
    output      TEXT,
    -- The output, moved forward to just before the failing pass.
    single_pass TEXT,
    input       TEXT NOT NULL
) STRICT;
CREATE INDEX jobs_by_state ON jobs (state);
