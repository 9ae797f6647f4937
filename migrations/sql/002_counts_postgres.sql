-- The counts of step 1, by queue as well. The functions keep this search path, so any session may insert a job.
ALTER TABLE counts ADD COLUMN queue TEXT NOT NULL DEFAULT 'default';

DROP FUNCTION add_count;
CREATE FUNCTION add_count(of_kind TEXT, of_queue TEXT, of_state TEXT, difference BIGINT) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE counts SET n = n + difference
    WHERE seq = (SELECT seq FROM counts WHERE kind = of_kind AND queue = of_queue AND state = of_state
                 LIMIT 1 FOR UPDATE SKIP LOCKED);
    IF NOT FOUND THEN
        INSERT INTO counts (kind, queue, state, n) VALUES (of_kind, of_queue, of_state, difference);
    END IF;
END $$;

CREATE OR REPLACE FUNCTION count_jobs() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF TG_OP = 'INSERT' THEN
        PERFORM add_count(kind, queue, state, count(*)) FROM new_rows GROUP BY kind, queue, state;
    ELSIF TG_OP = 'DELETE' THEN
        PERFORM add_count(kind, queue, state, -count(*)) FROM old_rows GROUP BY kind, queue, state;
    ELSE
        PERFORM add_count(kind, queue, state, sum(n))
        FROM (SELECT kind, queue, state, 1 AS n FROM new_rows UNION ALL SELECT kind, queue, state, -1 FROM old_rows) AS moves
        GROUP BY kind, queue, state HAVING sum(n) <> 0;
    END IF;
    RETURN NULL;
END $$;
