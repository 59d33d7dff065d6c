-- Format 1 of the store. A later format adds a migration in store.py and leaves this file alone.

CREATE TABLE projects (
    key INTEGER PRIMARY KEY AUTOINCREMENT,  -- ours, since Label Studio can reuse an id
    record TEXT NOT NULL,
    revision INTEGER NOT NULL DEFAULT 0     -- rises with every change that a model should learn of
);

-- Only ever added to. A document whose task was edited or deleted stays, with no task pointing at it.
CREATE TABLE documents (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    position INTEGER NOT NULL,
    draw INTEGER NOT NULL,   -- a hash of the text, the same for duplicates; it picks evaluation rows
    digest INTEGER NOT NULL, -- a hash of parts and fields, to notice an edit
    parts TEXT NOT NULL,     -- JSON: the text of each Text tag
    fields TEXT NOT NULL     -- JSON: metadata
);
CREATE UNIQUE INDEX documents_in_order ON documents (project, position);
CREATE INDEX documents_draws ON documents (project, position, draw, digest);

CREATE TABLE gold (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    draw INTEGER NOT NULL,
    label TEXT NOT NULL,
    PRIMARY KEY (project, draw)
) WITHOUT ROWID;

CREATE TABLE shards (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    first INTEGER NOT NULL,
    count INTEGER NOT NULL,
    key TEXT NOT NULL,
    PRIMARY KEY (project, first)
) WITHOUT ROWID;

-- `side` is 'own' for the project that we serve, and 'source' for one that a companion follows.
CREATE TABLE tasks (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    side TEXT NOT NULL,
    id INTEGER NOT NULL,
    updated_at TEXT NOT NULL DEFAULT '',  -- as of the last time we read its annotations
    position INTEGER,                     -- a document's
    helper TEXT,                          -- or a helper task's id
    source INTEGER,                       -- in a companion: the task that this one copies
    PRIMARY KEY (project, side, id)
) WITHOUT ROWID;
CREATE INDEX tasks_by_position ON tasks (project, position) WHERE position IS NOT NULL;
CREATE INDEX tasks_by_helper ON tasks (helper) WHERE helper IS NOT NULL;
CREATE INDEX tasks_by_source ON tasks (project, source) WHERE source IS NOT NULL;

-- Label Studio's annotations as it sent them. One that it no longer has is marked, never removed.
CREATE TABLE annotations (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    id INTEGER NOT NULL,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    side TEXT NOT NULL,
    task INTEGER NOT NULL,
    helper TEXT,
    author TEXT NOT NULL,
    author_name TEXT NOT NULL,
    seconds REAL,
    skipped INTEGER NOT NULL,
    result TEXT NOT NULL,
    retracted INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (project, id, created_at)
);
CREATE INDEX annotations_by_task ON annotations (project, side, task);

-- Written before its task is imported, so that a crash can neither lose nor double it.
CREATE TABLE helpers (
    id TEXT PRIMARY KEY,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    review_of TEXT,        -- the annotation that it reviews; none for proposals
    rules TEXT NOT NULL,   -- JSON: the rules shown
    ticked TEXT NOT NULL,  -- JSON: those ticked in advance
    unsent TEXT,           -- JSON: the task, until Label Studio is known to have it
    planned_at REAL NOT NULL,
    UNIQUE (project, review_of)
);

-- Changes to rules and concepts made outside Label Studio.
CREATE TABLE edits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    author TEXT NOT NULL,
    made_at TEXT NOT NULL,
    changes TEXT NOT NULL,  -- JSON
    undone_by TEXT,
    undone_at TEXT
);

-- The predictions that order the stream.
CREATE TABLE queue (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    task INTEGER NOT NULL,
    prediction INTEGER NOT NULL,
    score REAL NOT NULL,
    result TEXT NOT NULL,
    PRIMARY KEY (project, task)
);

-- The figures of each model as it was trained, for the learning curve and the history.
CREATE TABLE steps (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    revision INTEGER NOT NULL,
    made_at TEXT NOT NULL,
    figures TEXT NOT NULL,  -- JSON
    PRIMARY KEY (project, revision)
);
