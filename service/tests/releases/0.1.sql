-- The `.dump` of a database that mirfuzz 0.1 wrote, with the two fields of its header. Never edit it.
PRAGMA application_id=1296650854;
PRAGMA user_version=1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE builds (
    id          TEXT PRIMARY KEY,
    version     TEXT NOT NULL,
    assertions  INTEGER NOT NULL,
    -- Sorts by version, and within one version by the order in which builds were first seen.
    rank        TEXT NOT NULL,
    first_seen  INTEGER NOT NULL
) STRICT;
INSERT INTO builds VALUES('build-22.1.8','22.1.8',0,'0000000022.0000000001.0000000008#0000000000',1798228861);
INSERT INTO builds VALUES('build-23.1.0','23.1.0',0,'0000000023.0000000001.0000000000#0000000001',1798228861);
CREATE TABLE runs (
    id          TEXT PRIMARY KEY,
    description TEXT NOT NULL,
    build       TEXT NOT NULL REFERENCES builds,
    statistics  TEXT NOT NULL, -- JSON
    finished    INTEGER NOT NULL,
    started     INTEGER NOT NULL,
    updated     INTEGER NOT NULL
) STRICT;
INSERT INTO runs VALUES('first','mirfuzz fuzz','build-22.1.8','{"cases":100,"rejected":1,"crashes":5,"seconds":2.5,"targets":{"aarch64":{"cases":100,"rejected":1,"crashes":5}}}',1,1798228859,1798228861);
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
INSERT INTO findings VALUES('4936768a9768','verifier','Register Coalescer','merged','duplicate',NULL,'6b3b0b2952f1',NULL,NULL,'first',1798228861,1798228861,0,'[]','[]',0,NULL,0);
INSERT INTO findings VALUES('6b3b0b2952f1','verifier','Register Coalescer','reported','reported','https://example.org/1',NULL,NULL,NULL,'first',1798228861,1798228861,3,'["aarch64","thumb2"]','["default-options","reached-from-ssa","free-of-undef"]',3,5,0);
INSERT INTO findings VALUES('1fa755f6714f','verifier','Register Coalescer','fixed','fixed',NULL,NULL,'0000000023.0000000001.0000000000#0000000001',NULL,'first',1798228861,1798228861,1,'["aarch64"]','["default-options","reached-from-ssa","free-of-undef"]',3,5,0);
INSERT INTO findings VALUES('0904eb05970d','verifier','Register Coalescer','new','new',NULL,NULL,NULL,NULL,'first',1798228861,1798228861,1,'["aarch64"]','["default-options","reached-from-ssa","free-of-undef"]',3,5,0);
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
INSERT INTO variants VALUES(1,'4936768a9768','aarch64','6b3b0b2952f1','4936768a9768',0,'[]',0,1798228861);
INSERT INTO variants VALUES(2,'6b3b0b2952f1','aarch64','6b3b0b2952f1','6b3b0b2952f1',0,'[]',0,1798228861);
INSERT INTO variants VALUES(3,'6b3b0b2952f1','thumb2','6b3b0b2952f1','6b3b0b2952f1',0,'[]',0,1798228861);
INSERT INTO variants VALUES(4,'1fa755f6714f','aarch64','1fa755f6714f','1fa755f6714f',0,'[]',0,1798228861);
INSERT INTO variants VALUES(5,'0904eb05970d','aarch64','0904eb05970d','0904eb05970d',0,'[]',0,1798228861);
CREATE TABLE samples (
    variant INTEGER PRIMARY KEY REFERENCES variants,
    failure TEXT NOT NULL -- JSON
) STRICT;
INSERT INTO samples VALUES(1,'{"signature":{"oracle":"verifier","pass":"Register Coalescer","title":"merged"},"log":"*** Bad machine code: merged ***","instruction":"%2:gpr32sp = ADDWri %1, 42, 0","comparison":null}');
INSERT INTO samples VALUES(2,'{"signature":{"oracle":"verifier","pass":"Register Coalescer","title":"reported"},"log":"*** Bad machine code: reported ***","instruction":"%2:gpr32sp = ADDWri %1, 42, 0","comparison":null}');
INSERT INTO samples VALUES(3,'{"signature":{"oracle":"verifier","pass":"Register Coalescer","title":"reported"},"log":"*** Bad machine code: reported ***","instruction":"%2:gpr32sp = ADDWri %1, 42, 0","comparison":null}');
INSERT INTO samples VALUES(4,'{"signature":{"oracle":"verifier","pass":"Register Coalescer","title":"fixed"},"log":"*** Bad machine code: fixed ***","instruction":"%2:gpr32sp = ADDWri %1, 42, 0","comparison":null}');
INSERT INTO samples VALUES(5,'{"signature":{"oracle":"verifier","pass":"Register Coalescer","title":"new"},"log":"*** Bad machine code: new ***","instruction":"%2:gpr32sp = ADDWri %1, 42, 0","comparison":{"left":{"label":"before","text":"a\n"},"right":{"label":"after","text":"b\n"}}}');
CREATE TABLE crashes (
    key     BLOB PRIMARY KEY,
    variant INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO crashes VALUES(X'0f3e1a3cc602dd98d331ca3f06c7e3d4',5);
INSERT INTO crashes VALUES(X'45cf833586dbac9a7bfc5d10a12a6af7',1);
INSERT INTO crashes VALUES(X'8a97bdce6169c490d076123bd760026b',4);
INSERT INTO crashes VALUES(X'cde796632c636460ecf32a1144441504',3);
INSERT INTO crashes VALUES(X'e84af413f483213a9dc4a5141e0c708e',2);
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
INSERT INTO results VALUES(1,'build-22.1.8',1,1798228861,NULL,NULL);
INSERT INTO results VALUES(2,'build-22.1.8',1,1798228861,NULL,NULL);
INSERT INTO results VALUES(3,'build-22.1.8',1,1798228861,NULL,NULL);
INSERT INTO results VALUES(4,'build-22.1.8',1,1798228861,NULL,NULL);
INSERT INTO results VALUES(4,'build-23.1.0',0,NULL,'passes',1798228861);
INSERT INTO results VALUES(5,'build-22.1.8',1,1798228861,NULL,NULL);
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
INSERT INTO reproducers VALUES('15353d509cba81c8',1,'reduced',5,293,'["default-options","reached-from-ssa","free-of-undef"]',3,'build-22.1.8','seed 0',1798228861,replace('# RUN: llc -mtriple=aarch64 -start-after=finalize-isel -o /dev/null %s\n---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $w0\n    %0:gpr32common = COPY $w0\n    %1:gpr32common = SUBWri %0, 7, 0\n    %2:gpr32sp = ADDWri %1, 42, 0\n    $w0 = COPY %2\n    RET_ReallyLR implicit $w0\n...\n','\n',char(10)),'{"signature":{"oracle":"verifier","pass":"Register Coalescer","title":"merged"},"log":"*** Bad machine code: merged ***","instruction":"%2:gpr32sp = ADDWri %1, 42, 0","comparison":null}');
INSERT INTO reproducers VALUES('948bf3c9012255ee',2,'reduced',5,293,'["default-options","reached-from-ssa","free-of-undef"]',3,'build-22.1.8','seed 1',1798228861,replace('# RUN: llc -mtriple=aarch64 -start-after=finalize-isel -o /dev/null %s\n---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $w0\n    %0:gpr32common = COPY $w0\n    %1:gpr32common = SUBWri %0, 7, 0\n    %2:gpr32sp = ADDWri %1, 42, 0\n    $w0 = COPY %2\n    RET_ReallyLR implicit $w0\n...\n','\n',char(10)),'{"signature":{"oracle":"verifier","pass":"Register Coalescer","title":"reported"},"log":"*** Bad machine code: reported ***","instruction":"%2:gpr32sp = ADDWri %1, 42, 0","comparison":null}');
INSERT INTO reproducers VALUES('4e3ee7bbb59a0bf4',3,'reduced',5,293,'["default-options","reached-from-ssa","free-of-undef"]',3,'build-22.1.8','seed 2',1798228861,replace('# RUN: llc -mtriple=aarch64 -start-after=finalize-isel -o /dev/null %s\n---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $w0\n    %0:gpr32common = COPY $w0\n    %1:gpr32common = SUBWri %0, 7, 0\n    %2:gpr32sp = ADDWri %1, 42, 0\n    $w0 = COPY %2\n    RET_ReallyLR implicit $w0\n...\n','\n',char(10)),'{"signature":{"oracle":"verifier","pass":"Register Coalescer","title":"reported"},"log":"*** Bad machine code: reported ***","instruction":"%2:gpr32sp = ADDWri %1, 42, 0","comparison":null}');
INSERT INTO reproducers VALUES('ecd5d87b00052993',4,'reduced',5,293,'["default-options","reached-from-ssa","free-of-undef"]',3,'build-22.1.8','seed 3',1798228861,replace('# RUN: llc -mtriple=aarch64 -start-after=finalize-isel -o /dev/null %s\n---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $w0\n    %0:gpr32common = COPY $w0\n    %1:gpr32common = SUBWri %0, 7, 0\n    %2:gpr32sp = ADDWri %1, 42, 0\n    $w0 = COPY %2\n    RET_ReallyLR implicit $w0\n...\n','\n',char(10)),'{"signature":{"oracle":"verifier","pass":"Register Coalescer","title":"fixed"},"log":"*** Bad machine code: fixed ***","instruction":"%2:gpr32sp = ADDWri %1, 42, 0","comparison":null}');
INSERT INTO reproducers VALUES('25230228dfd386e3',5,'reduced',5,293,'["default-options","reached-from-ssa","free-of-undef"]',3,'build-22.1.8','seed 4',1798228861,replace('# RUN: llc -mtriple=aarch64 -start-after=finalize-isel -o /dev/null %s\n---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $w0\n    %0:gpr32common = COPY $w0\n    %1:gpr32common = SUBWri %0, 7, 0\n    %2:gpr32sp = ADDWri %1, 42, 0\n    $w0 = COPY %2\n    RET_ReallyLR implicit $w0\n...\n','\n',char(10)),'{"signature":{"oracle":"verifier","pass":"Register Coalescer","title":"new"},"log":"*** Bad machine code: new ***","instruction":"%2:gpr32sp = ADDWri %1, 42, 0","comparison":{"left":{"label":"before","text":"a\n"},"right":{"label":"after","text":"b\n"}}}');
CREATE TABLE retests (
    reproducer TEXT NOT NULL REFERENCES reproducers (id) ON DELETE CASCADE,
    build      TEXT NOT NULL REFERENCES builds,
    outcome    TEXT NOT NULL,
    PRIMARY KEY (reproducer, build)
) STRICT, WITHOUT ROWID;
INSERT INTO retests VALUES('ecd5d87b00052993','build-23.1.0','passes');
CREATE TABLE events (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    finding TEXT NOT NULL REFERENCES findings,
    at      INTEGER NOT NULL,
    kind    TEXT NOT NULL,
    actor   TEXT,
    text    TEXT NOT NULL
) STRICT;
INSERT INTO events VALUES(1,'4936768a9768',1798228861,'found',NULL,'Found on aarch64 with LLVM 22.1.8');
INSERT INTO events VALUES(2,'6b3b0b2952f1',1798228861,'found',NULL,'Found on aarch64 with LLVM 22.1.8');
INSERT INTO events VALUES(3,'1fa755f6714f',1798228861,'found',NULL,'Found on aarch64 with LLVM 22.1.8');
INSERT INTO events VALUES(4,'0904eb05970d',1798228861,'found',NULL,'Found on aarch64 with LLVM 22.1.8');
INSERT INTO events VALUES(5,'4936768a9768',1798228861,'grouping','fixture','Merged into 6b3b0b2952f1');
INSERT INTO events VALUES(6,'6b3b0b2952f1',1798228861,'grouping','fixture','Took in 4936768a9768');
INSERT INTO events VALUES(7,'6b3b0b2952f1',1798228861,'state','fixture','Marked as reported');
INSERT INTO events VALUES(8,'6b3b0b2952f1',1798228861,'state','fixture','Linked to https://example.org/1');
INSERT INTO events VALUES(9,'6b3b0b2952f1',1798228861,'note','fixture','A note');
INSERT INTO events VALUES(10,'1fa755f6714f',1798228861,'state',NULL,'Fixed: it passes on LLVM 23.1.0');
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
INSERT INTO tokens VALUES('fixture','2600c97daca456cc999d18fe5030f57d181fee8afcc0b0bca712fe6ba8a262af','write',1798228860);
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
INSERT INTO jobs VALUES(1,'a.mir','["-mtriple=aarch64","-start-after=finalize-isel"]','verifier','done',1,1798228861,1798228861,1798228888,1798228889,replace('reducing verifier: llc: SIGSEGV\n4 instructions, 1 block, 209 bytes; 3 tests; forwarding\nended after 7 tests in 28.0 s\nreduced.mir: 3 instructions, 350 bytes\n','\n',char(10)),replace('# RUN: llc -mtriple=aarch64 -start-after=finalize-isel -verify-machineinstrs -stop-after=aarch64-machine-sme-abi -o /dev/null %s\n# ORACLE: verifier\n# FAILURE: llc: SIGSEGV\n---\nname:            f\ntracksRegLiveness: true\nbody:             |\n  bb.0:\n    liveins: $w0\n\n    %0:gpr32common = COPY $w0\n    %1:gpr32sp = ADDWri %0, 42, 0\n    RET_ReallyLR\n...\n','\n',char(10)),NULL,replace('# RUN: llc -mtriple=aarch64 -start-after=finalize-isel -o /dev/null %s\n---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $w0\n    %0:gpr32common = COPY $w0\n    %1:gpr32common = SUBWri %0, 7, 0\n    %2:gpr32sp = ADDWri %1, 42, 0\n    $w0 = COPY %2\n    RET_ReallyLR implicit $w0\n...\n','\n',char(10)));
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('events',10);
INSERT INTO sqlite_sequence VALUES('jobs',1);
CREATE INDEX runs_by_start ON runs (started);
CREATE INDEX findings_by_age ON findings (first_seen, state);
CREATE INDEX findings_by_pass ON findings (pass, targets, state);
CREATE INDEX findings_by_run ON findings (first_run);
CREATE INDEX findings_by_state ON findings (state, regression, count);
CREATE INDEX findings_by_original ON findings (duplicate_of) WHERE duplicate_of IS NOT NULL;
CREATE INDEX variants_by_finding ON variants (finding);
CREATE INDEX variants_by_home ON variants (home);
CREATE INDEX reproducers_by_size ON reproducers (variant, form, instructions, bytes, credibility);
CREATE INDEX events_by_finding ON events (finding);
CREATE INDEX jobs_by_state ON jobs (state);
COMMIT;
