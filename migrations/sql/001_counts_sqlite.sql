-- Jobs by kind and state, kept by triggers so that no page has to count a million rows.
CREATE TABLE counts (kind TEXT NOT NULL, state TEXT NOT NULL, n BIGINT NOT NULL, PRIMARY KEY (kind, state)) WITHOUT ROWID;

CREATE TRIGGER count_insert AFTER INSERT ON jobs BEGIN
    INSERT INTO counts VALUES (new.kind, new.state, 1) ON CONFLICT DO UPDATE SET n = n + 1;
END;
CREATE TRIGGER count_update AFTER UPDATE OF kind, state ON jobs BEGIN
    UPDATE counts SET n = n - 1 WHERE kind = old.kind AND state = old.state;
    INSERT INTO counts VALUES (new.kind, new.state, 1) ON CONFLICT DO UPDATE SET n = n + 1;
END;
CREATE TRIGGER count_delete AFTER DELETE ON jobs BEGIN
    UPDATE counts SET n = n - 1 WHERE kind = old.kind AND state = old.state;
END;
