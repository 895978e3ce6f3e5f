-- +goose Up
CREATE TABLE segno_settings (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;

CREATE TABLE segno_counters (name TEXT PRIMARY KEY, next INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO segno_counters (name, next) VALUES ('run', 1), ('entry', 1);

CREATE TABLE segno_flows (
    name TEXT NOT NULL, version INTEGER NOT NULL, deployed INTEGER NOT NULL, model BLOB NOT NULL, source BLOB NOT NULL,
    PRIMARY KEY (name, version)
);

CREATE TABLE segno_runs (
    id INTEGER PRIMARY KEY, flow TEXT NOT NULL, version INTEGER NOT NULL, key TEXT NOT NULL, status INTEGER NOT NULL,
    started INTEGER NOT NULL, ended INTEGER NOT NULL, wake INTEGER NOT NULL, parent INTEGER NOT NULL,
    tail BLOB NOT NULL, state BLOB NOT NULL
);
CREATE UNIQUE INDEX segno_runs_by_key ON segno_runs (key, flow) WHERE key <> '';
CREATE INDEX segno_runs_by_status ON segno_runs (status, started);
CREATE INDEX segno_runs_by_flow ON segno_runs (flow, status, started);
CREATE INDEX segno_runs_by_wake ON segno_runs (wake) WHERE wake > 0;
CREATE INDEX segno_runs_by_parent ON segno_runs (parent) WHERE parent > 0;

CREATE TABLE segno_labels (
    run INTEGER NOT NULL, pair TEXT NOT NULL, flow TEXT NOT NULL, status INTEGER NOT NULL, started INTEGER NOT NULL,
    PRIMARY KEY (run, pair)
) WITHOUT ROWID;
CREATE INDEX segno_labels_by_status ON segno_labels (pair, status, started, run);
CREATE INDEX segno_labels_by_flow ON segno_labels (pair, flow, status, started, run);

CREATE TABLE segno_mentions (run INTEGER NOT NULL, ref TEXT NOT NULL, PRIMARY KEY (run, ref)) WITHOUT ROWID;
CREATE INDEX segno_mentions_by_ref ON segno_mentions (ref);

CREATE TABLE segno_releases (ref TEXT PRIMARY KEY, at INTEGER NOT NULL, claimed INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID;

CREATE TABLE segno_parts (run INTEGER NOT NULL, number INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY KEY (run, number));

CREATE TABLE segno_pages (run INTEGER NOT NULL, last INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY KEY (run, last)) WITHOUT ROWID;

CREATE TABLE segno_log (id INTEGER PRIMARY KEY, data BLOB NOT NULL);

CREATE TABLE segno_tickets (
    queue TEXT NOT NULL, rank INTEGER NOT NULL, due INTEGER NOT NULL, run INTEGER NOT NULL, node INTEGER NOT NULL,
    PRIMARY KEY (queue, rank, due, run, node)
) WITHOUT ROWID;

CREATE TABLE segno_records (kind TEXT NOT NULL, key TEXT NOT NULL, version INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY KEY (kind, key));
