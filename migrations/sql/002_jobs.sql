-- One meaning for each column. `due_at` is when the job may next be claimed, and a claim leaves it as it is.
ALTER TABLE jobs RENAME COLUMN spent TO attempts_charged;
ALTER TABLE jobs RENAME COLUMN losses TO consecutive_crashes;
ALTER TABLE jobs ADD COLUMN lease_until   BIGINT;                    -- until then `worker` runs it, or waits to run it alone
ALTER TABLE jobs ADD COLUMN interruptions BIGINT NOT NULL DEFAULT 0; -- attempts in a row that were given back
ALTER TABLE jobs ADD COLUMN error_data    TEXT;                      -- JSON that came with `error`
ALTER TABLE jobs ADD COLUMN saved_nothing BIGINT NOT NULL DEFAULT 0; -- 1 when it is known to have no result files
ALTER TABLE jobs ADD COLUMN owner_name    TEXT;
UPDATE jobs SET lease_until = due_at, due_at = ready_at WHERE state = 'running';
UPDATE jobs SET saved_nothing = 1 WHERE kind = 'probe' AND input IS NULL;
ALTER TABLE jobs DROP COLUMN ready_at;

-- Many kinds of work.
ALTER TABLE jobs ADD COLUMN queue      TEXT   NOT NULL DEFAULT 'default';
ALTER TABLE jobs ADD COLUMN group_name TEXT   NOT NULL DEFAULT '';
ALTER TABLE jobs ADD COLUMN parent     TEXT;                      -- the id of the job that submitted it
ALTER TABLE jobs ADD COLUMN waits_for  TEXT;                      -- while set it has no message, and cannot be claimed
ALTER TABLE jobs ADD COLUMN admitted   BIGINT NOT NULL DEFAULT 0; -- 1 while it holds a place within its kind's limits

ALTER TABLE jobs ADD CONSTRAINT only_a_finished_job_has_an_end CHECK (CASE state
    WHEN 'queued'    THEN finished_at IS NULL
    WHEN 'running'   THEN finished_at IS NULL AND lease_until IS NOT NULL
    WHEN 'succeeded' THEN finished_at IS NOT NULL
    WHEN 'failed'    THEN finished_at IS NOT NULL
    WHEN 'cancelled' THEN finished_at IS NOT NULL
    ELSE false END);
ALTER TABLE jobs ADD CONSTRAINT only_a_queued_job_waits
    CHECK (waits_for IS NULL OR (state = 'queued' AND (waits_for = 'limit' OR waits_for = 'children')));

DROP INDEX jobs_due;
DROP INDEX jobs_outbox;
CREATE INDEX jobs_due       ON jobs (queue, due_at)         WHERE state = 'queued' AND waits_for IS NULL;
CREATE INDEX jobs_outbox    ON jobs (queue, send_at)        WHERE send_at IS NOT NULL;
CREATE INDEX jobs_in_line   ON jobs (kind, group_name, seq) WHERE waits_for = 'limit' AND send_at IS NULL;
CREATE INDEX jobs_admitted  ON jobs (kind, state)           WHERE admitted = 1;
CREATE INDEX jobs_by_parent ON jobs (parent, finished_at)   WHERE parent IS NOT NULL;
CREATE INDEX jobs_awaiting  ON jobs (seq)                   WHERE waits_for = 'children';

ALTER TABLE poison_copies RENAME COLUMN tend_at TO pending_at;
ALTER TABLE poison_copies ADD COLUMN queue TEXT NOT NULL DEFAULT 'default';

-- A digest of a deleted job's kind and params, which tells its own messages from others that repeat its id.
ALTER TABLE tombstones ADD COLUMN content TEXT;

-- What an attempt wrote with `Context::log`.
CREATE TABLE logs (job BIGINT NOT NULL, attempt BIGINT NOT NULL, text TEXT NOT NULL, PRIMARY KEY (job, attempt));

CREATE TABLE paused_queues (queue TEXT PRIMARY KEY);

-- The queues that each worker serves.
CREATE TABLE consumers (
    worker    TEXT   NOT NULL,
    queue     TEXT   NOT NULL,
    address   TEXT   NOT NULL, -- of the queue that it really reads
    slots     BIGINT NOT NULL,
    passed_at BIGINT NOT NULL, -- it has seen that queue hand out everything that was sent before this time
    PRIMARY KEY (worker, queue)
);
ALTER TABLE workers DROP COLUMN passed_at;

-- One row for each second and worker.
ALTER TABLE activity ADD COLUMN lost   BIGINT NOT NULL DEFAULT 0;
ALTER TABLE activity ADD COLUMN worker TEXT;
DROP INDEX activity_by_time;
CREATE UNIQUE INDEX activity_by_time ON activity (at, worker);

ALTER TABLE leaders RENAME COLUMN chore TO role;

-- One row: the latest time that any process saw, so that a clock that is set back is noticed.
CREATE TABLE clock (seen_at BIGINT NOT NULL);
INSERT INTO clock VALUES ({now});
