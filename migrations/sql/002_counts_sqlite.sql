-- The counts of step 1, by queue as well.
DROP TRIGGER count_insert;
DROP TRIGGER count_state;
DROP TRIGGER count_kind;
DROP TRIGGER count_delete;
DROP VIEW counts;
DROP TABLE moves;

CREATE TABLE moves (
    kind TEXT NOT NULL, queue TEXT NOT NULL, source TEXT NOT NULL, target TEXT NOT NULL, n BIGINT NOT NULL,
    PRIMARY KEY (source, target, kind, queue)
) WITHOUT ROWID;
INSERT INTO moves SELECT kind, queue, '', state, COUNT(*) FROM jobs GROUP BY kind, queue, state;

CREATE VIEW counts (kind, queue, state, n) AS
    SELECT kind, queue, target, n FROM moves WHERE target <> ''
    UNION ALL SELECT kind, queue, source, -n FROM moves WHERE source <> '';

CREATE TRIGGER count_insert AFTER INSERT ON jobs BEGIN
    INSERT INTO moves VALUES (new.kind, new.queue, '', new.state, 1) ON CONFLICT DO UPDATE SET n = n + 1;
END;
CREATE TRIGGER count_state AFTER UPDATE OF state ON jobs BEGIN
    INSERT INTO moves VALUES (old.kind, old.queue, old.state, new.state, 1) ON CONFLICT DO UPDATE SET n = n + 1;
END;
CREATE TRIGGER count_kind AFTER UPDATE OF kind, queue ON jobs BEGIN
    INSERT INTO moves VALUES (old.kind, old.queue, new.state, '', 1), (new.kind, new.queue, '', new.state, 1)
    ON CONFLICT DO UPDATE SET n = n + 1;
END;
CREATE TRIGGER count_delete AFTER DELETE ON jobs BEGIN
    INSERT INTO moves VALUES (old.kind, old.queue, old.state, '', 1) ON CONFLICT DO UPDATE SET n = n + 1;
END;
