-- Jobs by kind and state, kept by triggers so that no page has to count a million rows. Each statement adds
-- its difference to whichever row of the pair nobody has locked, or to a new one, so writers never wait here.
CREATE TABLE counts (seq {serial}, kind TEXT NOT NULL, state TEXT NOT NULL, n BIGINT NOT NULL);
CREATE INDEX counts_by_kind_and_state ON counts (kind, state);

CREATE FUNCTION add_count(of_kind TEXT, of_state TEXT, difference BIGINT) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE counts SET n = n + difference
    WHERE seq = (SELECT seq FROM counts WHERE kind = of_kind AND state = of_state LIMIT 1 FOR UPDATE SKIP LOCKED);
    IF NOT FOUND THEN
        INSERT INTO counts (kind, state, n) VALUES (of_kind, of_state, difference);
    END IF;
END $$;

CREATE FUNCTION count_jobs() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP <> 'INSERT' THEN
        PERFORM add_count(kind, state, -count(*)) FROM old_rows GROUP BY kind, state;
    END IF;
    IF TG_OP <> 'DELETE' THEN
        PERFORM add_count(kind, state, count(*)) FROM new_rows GROUP BY kind, state;
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER count_insert AFTER INSERT ON jobs REFERENCING NEW TABLE AS new_rows EXECUTE FUNCTION count_jobs();
CREATE TRIGGER count_update AFTER UPDATE ON jobs REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows
    EXECUTE FUNCTION count_jobs();
CREATE TRIGGER count_delete AFTER DELETE ON jobs REFERENCING OLD TABLE AS old_rows EXECUTE FUNCTION count_jobs();
