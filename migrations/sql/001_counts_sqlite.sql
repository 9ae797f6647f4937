-- Jobs by kind and state, kept by triggers so that no page has to count a million rows. Counting each move from one
-- state to another takes one write, where a count per state would take two. '' is the state of a job that is not there.
CREATE TABLE moves (
    kind TEXT NOT NULL, source TEXT NOT NULL, target TEXT NOT NULL, n BIGINT NOT NULL, PRIMARY KEY (source, target, kind)
) WITHOUT ROWID;

CREATE VIEW counts (kind, state, n) AS
    SELECT kind, target, n FROM moves WHERE target <> '' UNION ALL SELECT kind, source, -n FROM moves WHERE source <> '';

CREATE TRIGGER count_insert AFTER INSERT ON jobs BEGIN
    INSERT INTO moves VALUES (new.kind, '', new.state, 1) ON CONFLICT DO UPDATE SET n = n + 1;
END;
CREATE TRIGGER count_state AFTER UPDATE OF state ON jobs BEGIN
    INSERT INTO moves VALUES (old.kind, old.state, new.state, 1) ON CONFLICT DO UPDATE SET n = n + 1;
END;
CREATE TRIGGER count_kind AFTER UPDATE OF kind ON jobs BEGIN
    INSERT INTO moves VALUES (old.kind, new.state, '', 1), (new.kind, '', new.state, 1) ON CONFLICT DO UPDATE SET n = n + 1;
END;
CREATE TRIGGER count_delete AFTER DELETE ON jobs BEGIN
    INSERT INTO moves VALUES (old.kind, old.state, '', 1) ON CONFLICT DO UPDATE SET n = n + 1;
END;
