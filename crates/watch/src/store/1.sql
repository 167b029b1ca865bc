-- Times are seconds since the Unix epoch. A confidence is 0 (low), 1 (medium) or 2 (high).

CREATE TABLE repositories (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    -- May hold credentials.
    address TEXT NOT NULL,
    since INTEGER,
    is_watched INTEGER NOT NULL DEFAULT 1,
    -- Hashes, between spaces. All their ancestors have been scored by the model `scored_by`.
    tips TEXT NOT NULL DEFAULT '',
    scored_by TEXT,
    commits INTEGER NOT NULL DEFAULT 0,
    updated INTEGER,
    error TEXT
) STRICT;

CREATE TABLE commits (
    repository INTEGER NOT NULL REFERENCES repositories,
    hash TEXT NOT NULL,
    score REAL NOT NULL,
    -- The model's fingerprint. NULL if the clone lacked some of the commit, which is then tried again.
    scored_by TEXT,
    -- The finding that it is, or is a copy of.
    finding INTEGER REFERENCES findings,
    PRIMARY KEY (repository, hash)
) STRICT, WITHOUT ROWID;
CREATE INDEX copies ON commits (finding) WHERE finding IS NOT NULL;

CREATE TRIGGER count_commits AFTER INSERT ON commits BEGIN
    UPDATE repositories SET commits = commits + 1 WHERE id = new.repository;
END;

-- Kept narrow, so that filters read little.
CREATE TABLE findings (
    id INTEGER PRIMARY KEY,
    repository INTEGER NOT NULL REFERENCES repositories,
    hash TEXT NOT NULL,
    patch_id INTEGER,
    score REAL NOT NULL,
    confidence INTEGER NOT NULL,
    committed INTEGER NOT NULL,
    found INTEGER NOT NULL DEFAULT (unixepoch()),
    subject TEXT NOT NULL,
    weakness TEXT,
    url TEXT,
    -- A force push or a deleted branch has left it on no branch.
    is_gone INTEGER NOT NULL DEFAULT 0,
    -- The webhook has yet to accept it.
    is_unsent INTEGER NOT NULL,
    verdict TEXT CHECK (verdict IN ('fix', 'other', 'unsure')),
    note TEXT NOT NULL DEFAULT '',
    UNIQUE (repository, hash)
) STRICT;
CREATE INDEX by_patch ON findings (repository, patch_id);
CREATE INDEX by_score ON findings (score, id, repository, confidence, verdict, committed);
CREATE INDEX by_date ON findings (committed, id, repository, confidence, verdict);
CREATE INDEX by_repository ON findings (repository, verdict, confidence);
CREATE INDEX unsent ON findings (id) WHERE is_unsent;

CREATE TABLE details (
    finding INTEGER PRIMARY KEY REFERENCES findings,
    -- As a row of `scan --format jsonl`.
    row TEXT NOT NULL,
    -- The message and hunks, as a corpus has them: JSON, compressed with zstd.
    change BLOB NOT NULL
) STRICT;

-- Every verdict and note ever given, oldest first. A finding holds its latest.
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY,
    finding INTEGER NOT NULL REFERENCES findings,
    verdict TEXT,
    note TEXT NOT NULL,
    decided INTEGER NOT NULL DEFAULT (unixepoch())
) STRICT;

CREATE TRIGGER log_decisions AFTER UPDATE OF verdict, note ON findings BEGIN
    INSERT INTO decisions (finding, verdict, note) VALUES (new.id, new.verdict, new.note);
END;
