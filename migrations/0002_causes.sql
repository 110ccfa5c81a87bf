-- Merges form a forest. `merged_into` is the finding that was named, and `duplicate_of` the root.
ALTER TABLE findings ADD COLUMN merged_into TEXT REFERENCES findings;
ALTER TABLE findings ADD COLUMN state_before_merge TEXT;
-- The id of the oldest finding of its cause. It follows from merges, `evidence` and `apart`.
ALTER TABLE findings ADD COLUMN cause TEXT NOT NULL DEFAULT '';
UPDATE findings SET merged_into = duplicate_of, cause = coalesce(duplicate_of, id);
CREATE INDEX findings_by_cause ON findings (cause, state);

-- Why one fix would end both findings.
CREATE TABLE evidence (
    id      INTEGER PRIMARY KEY,
    finding TEXT NOT NULL REFERENCES findings,
    other   TEXT NOT NULL REFERENCES findings,
    text    TEXT NOT NULL,
    at      INTEGER NOT NULL,
    UNIQUE (finding, other, text)
) STRICT;

-- Findings that a person has told apart, which no evidence joins.
CREATE TABLE apart (
    finding TEXT NOT NULL REFERENCES findings,
    other   TEXT NOT NULL REFERENCES findings,
    PRIMARY KEY (finding, other)
) STRICT, WITHOUT ROWID;
INSERT OR IGNORE INTO apart
SELECT events.finding, findings.id FROM events JOIN findings ON findings.id = substr(text, 16)
WHERE kind = 'grouping' AND text LIKE 'Split off from %';

-- From 0, a gap in the tools, to 4, wrong code.
ALTER TABLE variants ADD COLUMN harm INTEGER NOT NULL DEFAULT 0;
UPDATE variants SET harm = CASE
    WHEN oracle IN ('value-flow', 'execution') THEN 4
    WHEN oracle IN ('verifier', 'version') THEN iif(instr(log, 'Bad machine code'), 2, 3)
    WHEN oracle IN ('debug', 'determinism') THEN 1
    ELSE 0 END
FROM (SELECT variant, failure ->> '$.signature.oracle' AS oracle, failure ->> 'log' AS log FROM samples)
WHERE id = variant;

ALTER TABLE reproducers ADD COLUMN language TEXT NOT NULL DEFAULT 'mir';
UPDATE reproducers SET language = 'ir' WHERE ltrim(text, char(9, 10, 13, 32, 65279)) LIKE ';%';
DROP INDEX reproducers_by_size;
CREATE INDEX reproducers_by_size
    ON reproducers (variant, language, form, instructions, bytes, credibility, id);

-- More of what sums up a finding's variants.
ALTER TABLE findings ADD COLUMN harm INTEGER NOT NULL DEFAULT 0;
ALTER TABLE findings ADD COLUMN from_ir INTEGER NOT NULL DEFAULT 0;

ALTER TABLE runs ADD COLUMN ending TEXT; -- JSON

-- One row. Creating a token closes a database, and revoking it does not open it.
CREATE TABLE access (closed INTEGER NOT NULL) STRICT;
INSERT INTO access
SELECT EXISTS (SELECT * FROM tokens) OR EXISTS (SELECT * FROM events WHERE actor IS NOT NULL);

-- The forms that were sent lately, and the id of what each made or changed.
CREATE TABLE submissions (
    key    TEXT PRIMARY KEY,
    result TEXT NOT NULL,
    at     INTEGER NOT NULL
) STRICT;
