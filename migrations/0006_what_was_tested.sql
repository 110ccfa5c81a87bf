-- Apart from `runs`, since it has thousands of names, and lists of runs need none of them.
CREATE TABLE tested (
    run     TEXT PRIMARY KEY REFERENCES runs,
    account TEXT NOT NULL -- JSON
) STRICT;
