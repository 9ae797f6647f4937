-- Tokens for programs. Revoking one deletes its row.
CREATE TABLE tokens (
    name           TEXT PRIMARY KEY,
    hash           TEXT   NOT NULL UNIQUE, -- of the token, which is not kept
    owner          TEXT   NOT NULL UNIQUE, -- in its jobs' rows; random, so that a later token of this name inherits nothing
    role           TEXT   NOT NULL,
    kinds          TEXT,                   -- a JSON array
    webhook        TEXT,
    webhook_secret TEXT,
    created_at     BIGINT NOT NULL,
    created_by     TEXT   NOT NULL,
    CHECK ((webhook IS NULL) = (webhook_secret IS NULL))
);
