-- The `.dump` of a database that release a31bc3d wrote, with the two fields of its header. Never edit it.
PRAGMA application_id=1296650854;
PRAGMA user_version=4;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE builds (
    id          TEXT PRIMARY KEY,
    version     TEXT NOT NULL,
    assertions  INTEGER NOT NULL,
    -- Sorts by version, and within one version by the order in which builds were first seen.
    rank        TEXT NOT NULL,
    first_seen  INTEGER NOT NULL
, committed INTEGER) STRICT;
INSERT INTO builds VALUES('build-22.1.8','22.1.8',0,'0000000022.0000000001.0000000008',1798714574,NULL);
INSERT INTO builds VALUES('build-23.1.0','23.1.0',0,'0000000023.0000000001.0000000000',1798714574,NULL);
CREATE TABLE runs (
    id          TEXT PRIMARY KEY,
    description TEXT NOT NULL,
    build       TEXT NOT NULL REFERENCES builds,
    statistics  TEXT NOT NULL, -- JSON
    finished    INTEGER NOT NULL,
    started     INTEGER NOT NULL,
    updated     INTEGER NOT NULL
, ending TEXT) STRICT;
INSERT INTO runs VALUES('first','seed 1','build-22.1.8','{"cases":100,"rejected":0,"crashes":7,"seconds":2.0,"targets":{"aarch64":{"cases":100,"rejected":0,"crashes":7}}}',1,1798714572,1798714574,'"completed"');
CREATE TABLE findings (
    id           TEXT PRIMARY KEY,
    oracle       TEXT NOT NULL,
    pass         TEXT NOT NULL,
    title        TEXT NOT NULL,
    state        TEXT NOT NULL DEFAULT 'new',
    link         TEXT,
    duplicate_of TEXT REFERENCES findings,
    -- While it is fixed: a failure on a build of this rank or above reopens it.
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
, merged_into TEXT REFERENCES findings, state_before_merge TEXT, cause TEXT NOT NULL DEFAULT '', harm INTEGER NOT NULL DEFAULT 0, from_ir INTEGER NOT NULL DEFAULT 0, fixed_on TEXT REFERENCES builds, fixed_after TEXT REFERENCES builds) STRICT;
INSERT INTO findings VALUES('dcd15cae1df1','verifier','Register Coalescer','stressed','new',NULL,NULL,NULL,'first',1798714574,1798714574,3,'["aarch64","avr","riscv64"]','["default-options","reached-from-ssa","free-of-undef"]',3,3,0,NULL,NULL,'dcd15cae1df1',2,1,NULL,NULL);
INSERT INTO findings VALUES('d552251e4e13','debug','Register Coalescer','dies with debug information','new',NULL,NULL,NULL,'first',1798714574,1798714574,1,'["thumb2"]','["default-options","reached-from-ssa","free-of-undef"]',3,2,0,NULL,NULL,'d552251e4e13',1,1,NULL,NULL);
INSERT INTO findings VALUES('e4c71149bff0','verifier','Register Coalescer','flaky','new',NULL,NULL,NULL,'first',1798714574,1798714574,1,'["m68k"]','["default-options","reached-from-ssa","free-of-undef"]',3,2,0,NULL,NULL,'dcd15cae1df1',3,0,NULL,NULL);
INSERT INTO findings VALUES('4936768a9768','verifier','Register Coalescer','merged','duplicate','https://example.org/1','dcd15cae1df1',NULL,'first',1798714574,1798714574,0,'[]','[]',0,NULL,0,'dcd15cae1df1','reported','dcd15cae1df1',0,0,NULL,NULL);
INSERT INTO findings VALUES('181241fd52f1','roundtrip','Register Coalescer','ignored','ignored',NULL,NULL,NULL,'first',1798714574,1798714574,1,'["aarch64"]','["default-options","reached-from-ssa","free-of-undef"]',3,2,0,NULL,NULL,'181241fd52f1',0,0,NULL,NULL);
INSERT INTO findings VALUES('1fa755f6714f','verifier','Register Coalescer','fixed','fixed',NULL,NULL,NULL,'first',1798714574,1798714574,1,'["aarch64"]','["default-options","reached-from-ssa","free-of-undef"]',3,2,0,NULL,NULL,'1fa755f6714f',3,0,'build-23.1.0',NULL);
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
    first_seen  INTEGER NOT NULL, harm INTEGER NOT NULL DEFAULT 0,
    UNIQUE (signature, target)
) STRICT;
INSERT INTO variants VALUES(1,'dcd15cae1df1','aarch64','dcd15cae1df1','dcd15cae1df1',0,'[]',0,1798714574,2);
INSERT INTO variants VALUES(2,'dcd15cae1df1','riscv64','dcd15cae1df1','dcd15cae1df1',0,'[]',0,1798714574,2);
INSERT INTO variants VALUES(3,'d552251e4e13','thumb2','d552251e4e13','d552251e4e13',0,'[]',0,1798714574,1);
INSERT INTO variants VALUES(4,'e4c71149bff0','m68k','e4c71149bff0','e4c71149bff0',0,'[]',0,1798714574,3);
INSERT INTO variants VALUES(5,'4936768a9768','avr','dcd15cae1df1','4936768a9768',0,'[]',0,1798714574,2);
INSERT INTO variants VALUES(6,'181241fd52f1','aarch64','181241fd52f1','181241fd52f1',0,'[]',0,1798714574,0);
INSERT INTO variants VALUES(7,'1fa755f6714f','aarch64','1fa755f6714f','1fa755f6714f',0,'[]',0,1798714574,3);
CREATE TABLE samples (
    variant INTEGER PRIMARY KEY REFERENCES variants,
    failure TEXT NOT NULL -- JSON
) STRICT;
INSERT INTO samples VALUES(1,'{"signature":{"oracle":"verifier","pass":"Register Coalescer","title":"stressed"},"log":"*** Bad machine code: x ***","instruction":null,"comparison":null}');
INSERT INTO samples VALUES(2,'{"signature":{"oracle":"verifier","pass":"Register Coalescer","title":"stressed"},"log":"*** Bad machine code: x ***","instruction":null,"comparison":null}');
INSERT INTO samples VALUES(3,'{"signature":{"oracle":"debug","pass":"Register Coalescer","title":"dies with debug information"},"log":"1.\tRunning pass ''Register Coalescer'' on function ''@f''\nllc ended with SIGSEGV\n","instruction":null,"comparison":null}');
INSERT INTO samples VALUES(4,'{"signature":{"oracle":"verifier","pass":"Register Coalescer","title":"flaky"},"log":"1.\tRunning pass ''Register Coalescer'' on function ''@f''\nllc ended with SIGSEGV\n","instruction":null,"comparison":null}');
INSERT INTO samples VALUES(5,'{"signature":{"oracle":"verifier","pass":"Register Coalescer","title":"merged"},"log":"*** Bad machine code: x ***","instruction":null,"comparison":null}');
INSERT INTO samples VALUES(6,'{"signature":{"oracle":"roundtrip","pass":"Register Coalescer","title":"ignored"},"log":"","instruction":null,"comparison":null}');
INSERT INTO samples VALUES(7,'{"signature":{"oracle":"verifier","pass":"Register Coalescer","title":"fixed"},"log":"1.\tRunning pass ''Register Coalescer'' on function ''@f''\nllc ended with SIGSEGV\n","instruction":null,"comparison":null}');
CREATE TABLE crashes (
    key     BLOB PRIMARY KEY,
    variant INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO crashes VALUES(X'1ed3dc3768d58e26e4127e2085d1ec5a',1);
INSERT INTO crashes VALUES(X'5521e746fbb87c66aa77a30159eb31ae',7);
INSERT INTO crashes VALUES(X'9e885def888ac49305ff7fa2b9e18dce',6);
INSERT INTO crashes VALUES(X'a2b7524334df16b1196c2f38265756b1',3);
INSERT INTO crashes VALUES(X'ab29e140c0f2d2aa3373d58ac3478ed6',2);
INSERT INTO crashes VALUES(X'c582f3861e3cb30541c0275d8be1d8f1',5);
INSERT INTO crashes VALUES(X'dab84863e5aa8d013ce93932e216f5f1',4);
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
INSERT INTO results VALUES(1,'build-22.1.8',1,1798714574,NULL,NULL);
INSERT INTO results VALUES(2,'build-22.1.8',1,1798714574,NULL,NULL);
INSERT INTO results VALUES(3,'build-22.1.8',1,1798714574,NULL,NULL);
INSERT INTO results VALUES(4,'build-22.1.8',1,1798714574,'flaky',1798714574);
INSERT INTO results VALUES(5,'build-22.1.8',1,1798714574,NULL,NULL);
INSERT INTO results VALUES(6,'build-22.1.8',1,1798714574,NULL,NULL);
INSERT INTO results VALUES(7,'build-22.1.8',1,1798714574,NULL,NULL);
INSERT INTO results VALUES(7,'build-23.1.0',0,NULL,'passes',1798714574);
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
, language TEXT NOT NULL DEFAULT 'mir', unconfirmed INTEGER NOT NULL DEFAULT 0) STRICT;
INSERT INTO reproducers VALUES('5a8acde41fee510b',1,'reduced',3,129,'["reached-from-ssa","free-of-undef"]',2,'build-22.1.8','loops scenario, seed 1',1798714574,replace('# RUN: llc -start-after=finalize-isel -stress-regalloc=2 -o /dev/null %s\n---\nname: f\nbody: |\n  bb.0:\n    NOP\n    NOP\n    NOP\n...\n','\n',char(10)),'{"signature":{"oracle":"verifier","pass":"Register Coalescer","title":"stressed"},"log":"*** Bad machine code: x ***","instruction":null,"comparison":null}','mir',0);
INSERT INTO reproducers VALUES('e6148f79d733f2cf',1,'reduced',45,675,'["default-options","reached-from-ssa","free-of-undef"]',3,'build-22.1.8','loops scenario, seed 1',1798714574,replace('; RUN: llc -o /dev/null %s\ndefine void @f() {\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  freeze i8 0\n  ret void\n}\n','\n',char(10)),'{"signature":{"oracle":"verifier","pass":"Register Coalescer","title":"stressed"},"log":"*** Bad machine code: x ***","instruction":null,"comparison":null}','ir',0);
INSERT INTO reproducers VALUES('145b0157a14d1e01',3,'reduced',2,78,'["default-options","reached-from-ssa","free-of-undef"]',3,'build-22.1.8','loops scenario, seed 1',1798714574,replace('; RUN: llc -o /dev/null %s\ndefine void @f() {\n  freeze i8 poison\n  ret void\n}\n','\n',char(10)),'{"signature":{"oracle":"debug","pass":"Register Coalescer","title":"dies with debug information"},"log":"1.\tRunning pass ''Register Coalescer'' on function ''@f''\nllc ended with SIGSEGV\n","instruction":null,"comparison":null}','ir',0);
INSERT INTO reproducers VALUES('1ce6b74cb386555a',4,'reduced',2,102,'["default-options","reached-from-ssa","free-of-undef"]',3,'build-22.1.8','loops scenario, seed 1',1798714574,replace('# RUN: llc -start-after=finalize-isel -o /dev/null %s\n---\nname: f\nbody: |\n  bb.0:\n    NOP\n    NOP\n...\n','\n',char(10)),'{"signature":{"oracle":"verifier","pass":"Register Coalescer","title":"flaky"},"log":"1.\tRunning pass ''Register Coalescer'' on function ''@f''\nllc ended with SIGSEGV\n","instruction":null,"comparison":null}','mir',0);
INSERT INTO reproducers VALUES('685289d0113280f5',5,'reduced',1,94,'["default-options","reached-from-ssa","free-of-undef"]',3,'build-22.1.8','loops scenario, seed 1',1798714574,replace('# RUN: llc -start-after=finalize-isel -o /dev/null %s\n---\nname: f\nbody: |\n  bb.0:\n    NOP\n...\n','\n',char(10)),'{"signature":{"oracle":"verifier","pass":"Register Coalescer","title":"merged"},"log":"*** Bad machine code: x ***","instruction":null,"comparison":null}','mir',0);
INSERT INTO reproducers VALUES('d2bf404a7f5af1d1',6,'reduced',2,102,'["default-options","reached-from-ssa","free-of-undef"]',3,'build-22.1.8','loops scenario, seed 1',1798714574,replace('# RUN: llc -start-after=finalize-isel -o /dev/null %s\n---\nname: f\nbody: |\n  bb.0:\n    NOP\n    NOP\n...\n','\n',char(10)),'{"signature":{"oracle":"roundtrip","pass":"Register Coalescer","title":"ignored"},"log":"","instruction":null,"comparison":null}','mir',0);
INSERT INTO reproducers VALUES('bef00a50875dd9f2',7,'reduced',2,102,'["default-options","reached-from-ssa","free-of-undef"]',3,'build-22.1.8','loops scenario, seed 1',1798714574,replace('# RUN: llc -start-after=finalize-isel -o /dev/null %s\n---\nname: f\nbody: |\n  bb.0:\n    NOP\n    NOP\n...\n','\n',char(10)),'{"signature":{"oracle":"verifier","pass":"Register Coalescer","title":"fixed"},"log":"1.\tRunning pass ''Register Coalescer'' on function ''@f''\nllc ended with SIGSEGV\n","instruction":null,"comparison":null}','mir',0);
CREATE TABLE retests (
    reproducer TEXT NOT NULL REFERENCES reproducers (id) ON DELETE CASCADE,
    build      TEXT NOT NULL REFERENCES builds,
    outcome    TEXT NOT NULL,
    PRIMARY KEY (reproducer, build)
) STRICT, WITHOUT ROWID;
INSERT INTO retests VALUES('1ce6b74cb386555a','build-22.1.8','flaky');
INSERT INTO retests VALUES('bef00a50875dd9f2','build-23.1.0','passes');
CREATE TABLE events (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    finding TEXT NOT NULL REFERENCES findings,
    at      INTEGER NOT NULL,
    kind    TEXT NOT NULL,
    actor   TEXT,
    text    TEXT NOT NULL
) STRICT;
INSERT INTO events VALUES(1,'dcd15cae1df1',1798714574,'found',NULL,'Found on aarch64 with LLVM 22.1.8');
INSERT INTO events VALUES(2,'d552251e4e13',1798714574,'found',NULL,'Found on thumb2 with LLVM 22.1.8');
INSERT INTO events VALUES(3,'e4c71149bff0',1798714574,'found',NULL,'Found on m68k with LLVM 22.1.8');
INSERT INTO events VALUES(4,'4936768a9768',1798714574,'found',NULL,'Found on avr with LLVM 22.1.8');
INSERT INTO events VALUES(5,'181241fd52f1',1798714574,'found',NULL,'Found on aarch64 with LLVM 22.1.8');
INSERT INTO events VALUES(6,'1fa755f6714f',1798714574,'found',NULL,'Found on aarch64 with LLVM 22.1.8');
INSERT INTO events VALUES(7,'4936768a9768',1798714574,'state',NULL,'Marked as reported');
INSERT INTO events VALUES(8,'4936768a9768',1798714574,'state',NULL,'Linked to https://example.org/1');
INSERT INTO events VALUES(9,'4936768a9768',1798714574,'note',NULL,'Filed');
INSERT INTO events VALUES(10,'4936768a9768',1798714574,'grouping',NULL,'Merged into dcd15cae1df1');
INSERT INTO events VALUES(11,'dcd15cae1df1',1798714574,'grouping',NULL,'Took in 4936768a9768');
INSERT INTO events VALUES(12,'181241fd52f1',1798714574,'state',NULL,'Marked as ignored');
INSERT INTO events VALUES(13,'dcd15cae1df1',1798714574,'grouping',NULL,'Same cause as e4c71149bff0: One more cut');
INSERT INTO events VALUES(14,'e4c71149bff0',1798714574,'grouping',NULL,'Same cause as dcd15cae1df1: One more cut');
INSERT INTO events VALUES(15,'1fa755f6714f',1798714574,'state',NULL,'Fixed: it passes on LLVM 23.1.0');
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
CREATE TABLE evidence (
    id      INTEGER PRIMARY KEY,
    finding TEXT NOT NULL REFERENCES findings,
    other   TEXT NOT NULL REFERENCES findings,
    text    TEXT NOT NULL,
    at      INTEGER NOT NULL,
    UNIQUE (finding, other, text)
) STRICT;
INSERT INTO evidence VALUES(1,'dcd15cae1df1','e4c71149bff0','One more cut',1798714574);
CREATE TABLE apart (
    finding TEXT NOT NULL REFERENCES findings,
    other   TEXT NOT NULL REFERENCES findings,
    PRIMARY KEY (finding, other)
) STRICT, WITHOUT ROWID;
CREATE TABLE access (closed INTEGER NOT NULL) STRICT;
INSERT INTO access VALUES(0);
CREATE TABLE submissions (
    key    TEXT PRIMARY KEY,
    result TEXT NOT NULL,
    at     INTEGER NOT NULL
) STRICT;
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('events',15);
CREATE INDEX runs_by_start ON runs (started);
CREATE INDEX findings_by_age ON findings (first_seen, state);
CREATE INDEX findings_by_pass ON findings (pass, targets, state);
CREATE INDEX findings_by_run ON findings (first_run);
CREATE INDEX findings_by_state ON findings (state, regression, count);
CREATE INDEX findings_by_original ON findings (duplicate_of) WHERE duplicate_of IS NOT NULL;
CREATE INDEX variants_by_finding ON variants (finding);
CREATE INDEX variants_by_home ON variants (home);
CREATE INDEX events_by_finding ON events (finding);
CREATE INDEX jobs_by_state ON jobs (state);
CREATE INDEX findings_by_cause ON findings (cause, state);
CREATE VIEW build_order AS
SELECT a.id AS earlier, b.id AS later FROM builds AS a, builds AS b
WHERE (a.rank, a.committed) < (b.rank, b.committed);
CREATE INDEX reproducers_by_size
    ON reproducers (variant, language, form, instructions, bytes, credibility, unconfirmed, id);
COMMIT;
