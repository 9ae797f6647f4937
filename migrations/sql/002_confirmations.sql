
-- An action that a page has asked about. The JSON arrays hold jobs by `seq`.
CREATE TABLE confirmations (
    id       TEXT PRIMARY KEY,
    action   TEXT   NOT NULL,
    origin   TEXT   NOT NULL,          -- the page's own note of where the question came from
    asked_at BIGINT NOT NULL,
    count    BIGINT NOT NULL,
    newest   TEXT   NOT NULL,          -- a few of the jobs
    sharing  TEXT   NOT NULL,          -- a few others, which read the same files
    changed  BIGINT NOT NULL DEFAULT 0 -- so far
);

-- All of its jobs, until it has been carried out. They stand apart so that raising `changed` does not rewrite them.
CREATE TABLE confirmation_jobs (id TEXT PRIMARY KEY, jobs TEXT NOT NULL);
