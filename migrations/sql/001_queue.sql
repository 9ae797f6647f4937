-- One such table for each queue. Messages are delivered in the order of `seq`. Times are milliseconds since 1970.
CREATE TABLE IF NOT EXISTS {queue} (
    seq         INTEGER PRIMARY KEY AUTOINCREMENT,
    inserted_at BIGINT NOT NULL,
    visible_at  BIGINT NOT NULL,
    dequeues    BIGINT NOT NULL,
    receipt     BIGINT NOT NULL,
    text        TEXT   NOT NULL
);
