-- Times are milliseconds since 1970, on the database's clock unless a comment names another.

CREATE TABLE jobs (
    seq         {serial},
    id          TEXT   NOT NULL UNIQUE,
    kind        TEXT   NOT NULL,
    state       TEXT   NOT NULL,
    created_at  BIGINT NOT NULL,
    due_at      BIGINT NOT NULL,           -- when it may next be claimed: its time, its retry, or the end of its lease
    send_at     BIGINT,                    -- the outbox: a message is owed from this time
    sent_at     BIGINT,                    -- when a message last went onto the queue
    resends     BIGINT NOT NULL DEFAULT 0, -- messages sent again because one vanished
    attempt     BIGINT NOT NULL DEFAULT 0, -- the fence: the number of the latest attempt, never reset
    spent       BIGINT NOT NULL DEFAULT 0, -- attempts charged since it was submitted or replayed
    losses      BIGINT NOT NULL DEFAULT 0, -- attempts in a row whose worker died
    worker      TEXT,                      -- of the latest attempt
    ready_at    BIGINT,                    -- when the latest attempt had fallen due
    started_at  BIGINT,                    -- of the latest attempt
    progress    BIGINT NOT NULL DEFAULT 0, -- in thousandths
    finished_at BIGINT,
    error       TEXT,
    cause       TEXT,                      -- equal for errors that differ only in ids, numbers and file names
    poisoned_at BIGINT,                    -- when its poison copy was inserted, on the queue's clock
    hash        TEXT,                      -- of the poison copy's text
    alias       TEXT,                      -- the queue's id for a message without an id that was moved back
    owner       TEXT,                      -- who submitted it; NULL for the operator's token and outside producers
    fingerprint TEXT,                      -- of the request, when it came with an Idempotency-Key
    traceparent TEXT,
    input       TEXT,                      -- the file that it reads
    result      TEXT,
    params      TEXT   NOT NULL,
    text        TEXT                       -- the message exactly as an outside producer sent it
);
CREATE INDEX jobs_by_kind_and_state ON jobs (kind, state, seq);
CREATE INDEX jobs_due      ON jobs (due_at)                  WHERE state = 'queued';
CREATE INDEX jobs_outbox   ON jobs (send_at)                 WHERE send_at IS NOT NULL;
CREATE INDEX jobs_by_cause ON jobs (cause, seq, finished_at) WHERE cause IS NOT NULL;
CREATE INDEX jobs_by_hash  ON jobs (hash)                    WHERE hash IS NOT NULL;
CREATE INDEX jobs_by_owner ON jobs (owner, seq)              WHERE owner IS NOT NULL;
CREATE INDEX jobs_by_input ON jobs (input)                   WHERE input IS NOT NULL;

-- Attempts that have ended. The one that is running is in its job's row.
CREATE TABLE attempts (
    job         BIGINT NOT NULL,
    number      BIGINT NOT NULL,
    worker      TEXT   NOT NULL,
    started_at  BIGINT NOT NULL,
    finished_at BIGINT NOT NULL,
    outcome     TEXT   NOT NULL,
    error       TEXT,
    PRIMARY KEY (job, number)
) {clustered};

-- The messages that the poison queue holds or is owed. A row outlives its job until the message is gone.
CREATE TABLE poison_copies (
    seq        {serial},
    job        BIGINT NOT NULL,
    fate       TEXT   NOT NULL,           -- keep, remove, or moved (another tool took it back to the work queue)
    tend_at    BIGINT,                    -- a send, a removal or a scan is owed from this time
    puts       BIGINT NOT NULL DEFAULT 0, -- sends begun: after more than one there may be a twin
    scans      BIGINT NOT NULL DEFAULT 0,
    message_id TEXT,
    receipt    TEXT,
    hash       TEXT   NOT NULL,
    text       TEXT   NOT NULL
);
CREATE INDEX poison_copies_by_job ON poison_copies (job);
CREATE INDEX poison_copies_owed   ON poison_copies (tend_at) WHERE tend_at IS NOT NULL;

-- What operators did. `job` is NULL for an action on the whole queue.
CREATE TABLE actions (seq {serial}, job BIGINT, action TEXT NOT NULL, who TEXT NOT NULL, at BIGINT NOT NULL);
CREATE INDEX actions_by_job ON actions (job);

-- Names that must not come back for a while: deleted jobs, ended sessions, used sign-in codes.
CREATE TABLE tombstones (name TEXT PRIMARY KEY, until BIGINT NOT NULL) {clustered};
CREATE INDEX tombstones_by_end ON tombstones (until);

CREATE TABLE workers (
    name       TEXT PRIMARY KEY,
    host       TEXT   NOT NULL,
    version    TEXT   NOT NULL,
    slots      BIGINT NOT NULL,
    started_at BIGINT NOT NULL,
    seen_at    BIGINT NOT NULL,
    passed_at  BIGINT NOT NULL            -- it has seen the queue hand out everything inserted before this time
);

-- What the workers did between two heartbeats, for the charts.
CREATE TABLE activity (
    at BIGINT NOT NULL, started BIGINT NOT NULL, waited_ms BIGINT NOT NULL, succeeded BIGINT NOT NULL, failed BIGINT NOT NULL
);
CREATE INDEX activity_by_time ON activity (at);

-- One row, which workers poll. `cancels` rises whenever a running job is cancelled.
CREATE TABLE control (paused BIGINT NOT NULL, cancels BIGINT NOT NULL);
INSERT INTO control VALUES (0, 0);

-- Chores that one process at a time may do.
CREATE TABLE leaders (chore TEXT PRIMARY KEY, holder TEXT NOT NULL, until BIGINT NOT NULL);

-- Values that are written once, such as this database's own random name.
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
