-- Ids rise with time, so the primary key is also the order of delivery. Times are milliseconds since 1970.
CREATE TABLE messages (
    queue       TEXT   NOT NULL,
    id          TEXT   NOT NULL,
    inserted_at BIGINT NOT NULL,
    visible_at  BIGINT NOT NULL,
    dequeues    BIGINT NOT NULL,
    receipt     TEXT   NOT NULL,
    text        TEXT   NOT NULL,
    PRIMARY KEY (queue, id)
) WITHOUT ROWID;
