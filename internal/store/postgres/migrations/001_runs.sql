-- +goose Up
CREATE TABLE segno_settings (name text PRIMARY KEY, value bytea NOT NULL);

CREATE TABLE segno_counters (name text PRIMARY KEY, next bigint NOT NULL);
INSERT INTO segno_counters (name, next) VALUES ('run', 1), ('entry', 1);

CREATE TABLE segno_flows (
    name text COLLATE "C" NOT NULL, version bigint NOT NULL, deployed bigint NOT NULL, model bytea NOT NULL, source bytea NOT NULL,
    PRIMARY KEY (name, version)
);

-- The room left in each page lets a step update its run in place, without touching an index.
CREATE TABLE segno_runs (
    id bigint PRIMARY KEY, started bigint NOT NULL, ended bigint NOT NULL, wake bigint NOT NULL, parent bigint NOT NULL, version integer NOT NULL,
    status smallint NOT NULL, flow text COLLATE "C" NOT NULL, key text COLLATE "C" NOT NULL, tail bytea NOT NULL, state bytea NOT NULL
) WITH (fillfactor = 50, autovacuum_vacuum_scale_factor = 0.02);
CREATE UNIQUE INDEX segno_runs_by_key ON segno_runs (key, flow) WHERE key <> '';
CREATE INDEX segno_runs_by_status ON segno_runs (status, started, id);
CREATE INDEX segno_runs_by_flow ON segno_runs (flow, status, started, id);
CREATE INDEX segno_runs_by_wake ON segno_runs (wake, id) WHERE wake > 0;
CREATE INDEX segno_runs_by_parent ON segno_runs (parent, id) WHERE parent > 0;

CREATE TABLE segno_labels (
    run bigint NOT NULL, started bigint NOT NULL, status smallint NOT NULL, pair text COLLATE "C" NOT NULL, flow text COLLATE "C" NOT NULL,
    PRIMARY KEY (run, pair)
) WITH (autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX segno_labels_by_status ON segno_labels (pair, status, started, run);
CREATE INDEX segno_labels_by_flow ON segno_labels (pair, flow, status, started, run);

CREATE TABLE segno_mentions (run bigint NOT NULL, ref text COLLATE "C" NOT NULL, PRIMARY KEY (run, ref));
CREATE INDEX segno_mentions_by_ref ON segno_mentions (ref);

CREATE TABLE segno_releases (ref text COLLATE "C" PRIMARY KEY, at bigint NOT NULL, claimed bigint NOT NULL DEFAULT 0);

CREATE TABLE segno_parts (run bigint NOT NULL, number integer NOT NULL, data bytea NOT NULL, PRIMARY KEY (run, number))
    WITH (fillfactor = 70);

CREATE TABLE segno_pages (run bigint NOT NULL, last bigint NOT NULL, data bytea NOT NULL, PRIMARY KEY (run, last));

-- Compressing large payloads would hold up every other run of the same commit.
CREATE TABLE segno_log (id bigint PRIMARY KEY, data bytea NOT NULL);
ALTER TABLE segno_log ALTER data SET STORAGE EXTERNAL;

CREATE TABLE segno_tickets (
    queue text COLLATE "C" NOT NULL, rank integer NOT NULL, due bigint NOT NULL, run bigint NOT NULL, node integer NOT NULL,
    PRIMARY KEY (queue, rank, due, run, node)
) WITH (autovacuum_vacuum_scale_factor = 0.02, vacuum_truncate = false);

CREATE TABLE segno_records (kind text NOT NULL, key text COLLATE "C" NOT NULL, version bigint NOT NULL, data bytea NOT NULL, PRIMARY KEY (kind, key));

-- A node holds its shards for as long as its row is here. Others may delete the row once it has expired.
CREATE TABLE segno_nodes (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, address text NOT NULL, expires timestamptz NOT NULL,
    leaving boolean NOT NULL DEFAULT false
);

-- The epoch has a row of its own, so that a commit's lock on it doesn't hold up the heartbeat.
CREATE TABLE segno_fences (node bigint PRIMARY KEY REFERENCES segno_nodes ON DELETE CASCADE, epoch bigint NOT NULL);

CREATE TABLE segno_shards (shard smallint PRIMARY KEY, node bigint REFERENCES segno_nodes ON DELETE SET NULL);
INSERT INTO segno_shards (shard) SELECT generate_series(0, 255);

-- Makes this transaction wait for the disk, whatever the database's default.
-- +goose StatementBegin
CREATE FUNCTION segno_durable() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('synchronous_commit') = 'off' THEN
        SET LOCAL synchronous_commit = on;
    END IF;
END $$;
-- +goose StatementEnd

-- Begins each commit. It fails unless the node is still at this epoch, and holds it there until the commit ends.
-- Plans are kept while tables grow, so one made for a small table must use the index too.
-- +goose StatementBegin
CREATE FUNCTION segno_fence(the_node bigint, the_epoch bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM segno_fences WHERE node = the_node AND epoch = the_epoch FOR UPDATE;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'node % has lost its shards', the_node USING ERRCODE = 'SG001';
    END IF;
    PERFORM segno_durable(), set_config('enable_seqscan', 'off', true), set_config('enable_hashjoin', 'off', true),
        set_config('enable_mergejoin', 'off', true), set_config('jit', 'off', true);
END $$;
-- +goose StatementEnd

-- Takes a node's fence. A commit whose sender froze or was cut off half-way would hold it for ever, so that is ended.
-- +goose StatementBegin
CREATE FUNCTION segno_seize(the_node bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM segno_fences WHERE node = the_node FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        PERFORM pg_terminate_backend(holder.pid) FROM segno_fences AS fence, pg_stat_activity AS holder
            WHERE fence.node = the_node AND holder.backend_xid = fence.xmax AND holder.datname = current_database();
        PERFORM FROM segno_fences WHERE node = the_node FOR UPDATE;
    END IF;
END $$;
-- +goose StatementEnd
