-- Submits a job inside the caller's own transaction, and returns its id. See docs/sql-submit.md.
CREATE FUNCTION submit(
    kind TEXT, params JSONB DEFAULT '{}', run_at TIMESTAMPTZ DEFAULT NULL, key TEXT DEFAULT NULL, "group" TEXT DEFAULT NULL
) RETURNS TEXT LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
    -- As in the API, a key decides the id, so that the id's uniqueness is all that makes a repeat harmless.
    new_id  TEXT := COALESCE(left(encode(sha256(convert_to('sql ' || key, 'UTF8')), 'hex'), 32),
                             replace(gen_random_uuid()::text, '-', ''));
    content TEXT := encode(sha256(convert_to(
        jsonb_build_array(kind, params, date_part('epoch', run_at), "group")::text, 'UTF8')), 'hex');
    mistake TEXT := CASE
        WHEN NOT EXISTS (SELECT FROM kinds WHERE name = submit.kind) THEN
            format('unknown job kind %L; the kinds are: %s', kind, (SELECT string_agg(name, ', ' ORDER BY name) FROM kinds))
        WHEN jsonb_typeof(params) IS DISTINCT FROM 'object' THEN 'params must be a JSON object'
        WHEN octet_length(params::text) > 48000 THEN 'params are over the limit of 48000 bytes; put large data in a file'
        WHEN params @? 'strict $.**{32} ? (@.type() == "object" || @.type() == "array")' THEN
            'params nest deeper than the limit of 32 levels'
        WHEN params @? 'strict $.** ? (@.type() == "number" && @.abs() > 1e308)' THEN 'params hold a number over 1e308'
        WHEN run_at NOT BETWEEN '1970-01-01Z' AND '9999-01-01Z' THEN 'run_at must be from 1970 to 9998'
        WHEN length(key) NOT BETWEEN 1 AND 255 THEN 'a key is 1 to 255 characters'
        WHEN length("group") NOT BETWEEN 1 AND 255 THEN 'a group is 1 to 255 characters'
    END;
    due BIGINT;
BEGIN
    IF mistake IS NOT NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = mistake;
    END IF;
    due := GREATEST({now}, floor(date_part('epoch', run_at) * 1000)::bigint);
    INSERT INTO jobs (id, kind, params, state, created_at, due_at, send_at, owner_name, group_name, input, fingerprint)
    VALUES (new_id, kind, params::text, 'queued', {now}, due, due, session_user, COALESCE("group", session_user),
            CASE WHEN jsonb_typeof(params->'input') = 'string' AND octet_length(params->>'input') <= 1024
                 THEN params->>'input' END,
            CASE WHEN key IS NOT NULL THEN content END)
    ON CONFLICT (id) DO NOTHING;
    IF NOT FOUND AND NOT EXISTS (SELECT FROM jobs WHERE id = new_id AND fingerprint = content) THEN
        RAISE unique_violation USING MESSAGE = 'this key was used before, with other content';
    END IF;
    RETURN new_id;
END $$;

-- It runs with ReportQ's rights, so a caller's temporary tables must not stand in for ours.
DO $$ BEGIN
    EXECUTE format('ALTER FUNCTION submit SET search_path = %I, pg_temp', current_schema());
    EXECUTE format('ALTER FUNCTION count_jobs SET search_path = %I, pg_temp', current_schema());
END $$;
REVOKE ALL ON FUNCTION submit FROM PUBLIC;
