--
-- PostgreSQL database dump
--


-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: reportq; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA reportq;


--
-- Name: add_count(text, text, text, bigint); Type: FUNCTION; Schema: reportq; Owner: -
--

CREATE FUNCTION reportq.add_count(of_kind text, of_queue text, of_state text, difference bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE counts SET n = n + difference
    WHERE seq = (SELECT seq FROM counts WHERE kind = of_kind AND queue = of_queue AND state = of_state
                 LIMIT 1 FOR UPDATE SKIP LOCKED);
    IF NOT FOUND THEN
        INSERT INTO counts (kind, queue, state, n) VALUES (of_kind, of_queue, of_state, difference);
    END IF;
END $$;


--
-- Name: count_jobs(); Type: FUNCTION; Schema: reportq; Owner: -
--

CREATE FUNCTION reportq.count_jobs() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'reportq', 'pg_temp'
    AS $$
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


--
-- Name: owe_webhook(); Type: FUNCTION; Schema: reportq; Owner: -
--

CREATE FUNCTION reportq.owe_webhook() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'reportq'
    AS $$
DECLARE
    token TEXT := (SELECT name FROM tokens WHERE owner = NEW.owner AND webhook IS NOT NULL);
BEGIN
    IF token IS NOT NULL THEN
        INSERT INTO jobs (id, kind, queue, state, created_at, due_at, send_at, group_name, params)
        VALUES (replace(gen_random_uuid()::text, '-', ''), 'reportq-webhook', 'webhooks', 'queued', floor(date_part('epoch', statement_timestamp()) * 1000)::bigint, floor(date_part('epoch', statement_timestamp()) * 1000)::bigint, floor(date_part('epoch', statement_timestamp()) * 1000)::bigint, token,
                json_build_object('job', NEW.id, 'kind', NEW.kind, 'state', NEW.state, 'at', NEW.finished_at,
                                  'owner', NEW.owner)::text);
    END IF;
    RETURN NULL;
END $$;


--
-- Name: submit(text, jsonb, timestamp with time zone, text, text); Type: FUNCTION; Schema: reportq; Owner: -
--

CREATE FUNCTION reportq.submit(kind text, params jsonb DEFAULT '{}'::jsonb, run_at timestamp with time zone DEFAULT NULL::timestamp with time zone, key text DEFAULT NULL::text, "group" text DEFAULT NULL::text) RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'reportq', 'pg_temp'
    AS $_$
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
    due := GREATEST(floor(date_part('epoch', statement_timestamp()) * 1000)::bigint, floor(date_part('epoch', run_at) * 1000)::bigint);
    INSERT INTO jobs (id, kind, params, state, created_at, due_at, send_at, owner_name, group_name, input, fingerprint)
    VALUES (new_id, kind, params::text, 'queued', floor(date_part('epoch', statement_timestamp()) * 1000)::bigint, due, due, session_user, COALESCE("group", session_user),
            CASE WHEN jsonb_typeof(params->'input') = 'string' AND octet_length(params->>'input') <= 1024
                 THEN params->>'input' END,
            CASE WHEN key IS NOT NULL THEN content END)
    ON CONFLICT (id) DO NOTHING;
    IF NOT FOUND AND NOT EXISTS (SELECT FROM jobs WHERE id = new_id AND fingerprint = content) THEN
        RAISE unique_violation USING MESSAGE = 'this key was used before, with other content';
    END IF;
    RETURN new_id;
END $_$;


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: actions; Type: TABLE; Schema: reportq; Owner: -
--

CREATE TABLE reportq.actions (
    seq bigint NOT NULL,
    job bigint,
    action text NOT NULL,
    who text NOT NULL,
    at bigint NOT NULL
);


--
-- Name: actions_seq_seq; Type: SEQUENCE; Schema: reportq; Owner: -
--

ALTER TABLE reportq.actions ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME reportq.actions_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: activity; Type: TABLE; Schema: reportq; Owner: -
--

CREATE TABLE reportq.activity (
    at bigint NOT NULL,
    started bigint NOT NULL,
    waited_ms bigint NOT NULL,
    succeeded bigint NOT NULL,
    failed bigint NOT NULL,
    lost bigint DEFAULT 0 NOT NULL,
    worker text
);


--
-- Name: attempts; Type: TABLE; Schema: reportq; Owner: -
--

CREATE TABLE reportq.attempts (
    job bigint NOT NULL,
    number bigint NOT NULL,
    worker text NOT NULL,
    started_at bigint NOT NULL,
    finished_at bigint NOT NULL,
    outcome text NOT NULL,
    error text
);


--
-- Name: clock; Type: TABLE; Schema: reportq; Owner: -
--

CREATE TABLE reportq.clock (
    seen_at bigint NOT NULL
);


--
-- Name: confirmation_jobs; Type: TABLE; Schema: reportq; Owner: -
--

CREATE TABLE reportq.confirmation_jobs (
    id text NOT NULL,
    jobs text NOT NULL
);


--
-- Name: confirmations; Type: TABLE; Schema: reportq; Owner: -
--

CREATE TABLE reportq.confirmations (
    id text NOT NULL,
    action text NOT NULL,
    origin text NOT NULL,
    asked_at bigint NOT NULL,
    count bigint NOT NULL,
    newest text NOT NULL,
    sharing text NOT NULL,
    changed bigint DEFAULT 0 NOT NULL
);


--
-- Name: consumers; Type: TABLE; Schema: reportq; Owner: -
--

CREATE TABLE reportq.consumers (
    worker text NOT NULL,
    queue text NOT NULL,
    address text NOT NULL,
    slots bigint NOT NULL,
    passed_at bigint NOT NULL
);


--
-- Name: control; Type: TABLE; Schema: reportq; Owner: -
--

CREATE TABLE reportq.control (
    paused bigint NOT NULL,
    cancels bigint NOT NULL
);


--
-- Name: counts; Type: TABLE; Schema: reportq; Owner: -
--

CREATE TABLE reportq.counts (
    seq bigint NOT NULL,
    kind text NOT NULL,
    state text NOT NULL,
    n bigint NOT NULL,
    queue text DEFAULT 'default'::text NOT NULL
);


--
-- Name: counts_seq_seq; Type: SEQUENCE; Schema: reportq; Owner: -
--

ALTER TABLE reportq.counts ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME reportq.counts_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: facts; Type: TABLE; Schema: reportq; Owner: -
--

CREATE TABLE reportq.facts (
    name text NOT NULL,
    value text NOT NULL
);


--
-- Name: jobs; Type: TABLE; Schema: reportq; Owner: -
--

CREATE TABLE reportq.jobs (
    seq bigint NOT NULL,
    id text NOT NULL,
    kind text NOT NULL,
    state text NOT NULL,
    created_at bigint NOT NULL,
    due_at bigint NOT NULL,
    send_at bigint,
    sent_at bigint,
    resends bigint DEFAULT 0 NOT NULL,
    attempt bigint DEFAULT 0 NOT NULL,
    attempts_charged bigint DEFAULT 0 NOT NULL,
    consecutive_crashes bigint DEFAULT 0 NOT NULL,
    worker text,
    started_at bigint,
    progress bigint DEFAULT 0 NOT NULL,
    finished_at bigint,
    error text,
    cause text,
    poisoned_at bigint,
    hash text,
    alias text,
    owner text,
    fingerprint text,
    traceparent text,
    input text,
    result text,
    params text NOT NULL,
    text text,
    lease_until bigint,
    interruptions bigint DEFAULT 0 NOT NULL,
    error_data text,
    saved_nothing bigint DEFAULT 0 NOT NULL,
    owner_name text,
    queue text DEFAULT 'default'::text NOT NULL,
    group_name text DEFAULT ''::text NOT NULL,
    parent text,
    waits_for text,
    admitted bigint DEFAULT 0 NOT NULL,
    CONSTRAINT only_a_finished_job_has_an_end CHECK (
CASE state
    WHEN 'queued'::text THEN (finished_at IS NULL)
    WHEN 'running'::text THEN ((finished_at IS NULL) AND (lease_until IS NOT NULL))
    WHEN 'succeeded'::text THEN (finished_at IS NOT NULL)
    WHEN 'failed'::text THEN (finished_at IS NOT NULL)
    WHEN 'cancelled'::text THEN (finished_at IS NOT NULL)
    ELSE false
END),
    CONSTRAINT only_a_queued_job_waits CHECK (((waits_for IS NULL) OR ((state = 'queued'::text) AND ((waits_for = 'limit'::text) OR (waits_for = 'children'::text)))))
);


--
-- Name: jobs_seq_seq; Type: SEQUENCE; Schema: reportq; Owner: -
--

ALTER TABLE reportq.jobs ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME reportq.jobs_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: kinds; Type: TABLE; Schema: reportq; Owner: -
--

CREATE TABLE reportq.kinds (
    name text NOT NULL
);


--
-- Name: leaders; Type: TABLE; Schema: reportq; Owner: -
--

CREATE TABLE reportq.leaders (
    role text NOT NULL,
    holder text NOT NULL,
    until bigint NOT NULL
);


--
-- Name: logs; Type: TABLE; Schema: reportq; Owner: -
--

CREATE TABLE reportq.logs (
    job bigint NOT NULL,
    attempt bigint NOT NULL,
    text text NOT NULL
);


--
-- Name: migrations; Type: TABLE; Schema: reportq; Owner: -
--

CREATE TABLE reportq.migrations (
    step bigint NOT NULL
);


--
-- Name: paused_queues; Type: TABLE; Schema: reportq; Owner: -
--

CREATE TABLE reportq.paused_queues (
    queue text NOT NULL
);


--
-- Name: poison_copies; Type: TABLE; Schema: reportq; Owner: -
--

CREATE TABLE reportq.poison_copies (
    seq bigint NOT NULL,
    job bigint NOT NULL,
    fate text NOT NULL,
    pending_at bigint,
    puts bigint DEFAULT 0 NOT NULL,
    scans bigint DEFAULT 0 NOT NULL,
    message_id text,
    receipt text,
    hash text NOT NULL,
    text text NOT NULL,
    queue text DEFAULT 'default'::text NOT NULL
);


--
-- Name: poison_copies_seq_seq; Type: SEQUENCE; Schema: reportq; Owner: -
--

ALTER TABLE reportq.poison_copies ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME reportq.poison_copies_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: schedules; Type: TABLE; Schema: reportq; Owner: -
--

CREATE TABLE reportq.schedules (
    name text NOT NULL,
    timetable text NOT NULL,
    last_tick bigint NOT NULL,
    last_job text
);


--
-- Name: tokens; Type: TABLE; Schema: reportq; Owner: -
--

CREATE TABLE reportq.tokens (
    name text NOT NULL,
    hash text NOT NULL,
    owner text NOT NULL,
    role text NOT NULL,
    kinds text,
    webhook text,
    webhook_secret text,
    created_at bigint NOT NULL,
    created_by text NOT NULL,
    CONSTRAINT tokens_check CHECK (((webhook IS NULL) = (webhook_secret IS NULL)))
);


--
-- Name: tombstones; Type: TABLE; Schema: reportq; Owner: -
--

CREATE TABLE reportq.tombstones (
    name text NOT NULL,
    until bigint NOT NULL,
    content text
);


--
-- Name: workers; Type: TABLE; Schema: reportq; Owner: -
--

CREATE TABLE reportq.workers (
    name text NOT NULL,
    host text NOT NULL,
    version text NOT NULL,
    slots bigint NOT NULL,
    started_at bigint NOT NULL,
    seen_at bigint NOT NULL
);


--
-- Data for Name: actions; Type: TABLE DATA; Schema: reportq; Owner: -
--



--
-- Data for Name: activity; Type: TABLE DATA; Schema: reportq; Owner: -
--



--
-- Data for Name: attempts; Type: TABLE DATA; Schema: reportq; Owner: -
--

INSERT INTO reportq.attempts VALUES (3, 1, 'worker', 1798913283874, 1798913283874, 'failed', 'The probe failed on purpose, on attempt 1.');
INSERT INTO reportq.attempts VALUES (3, 2, 'worker', 1798913283976, 1798913283976, 'failed', 'The probe failed on purpose, on attempt 2.');
INSERT INTO reportq.attempts VALUES (4, 1, 'worker', 1798913284050, 1798913284050, 'failed', 'The message cannot be decoded: the text is neither Base64 nor JSON. Expected Base64 of a JSON object with kind and params.');


--
-- Data for Name: clock; Type: TABLE DATA; Schema: reportq; Owner: -
--

INSERT INTO reportq.clock VALUES (1798913285632);


--
-- Data for Name: confirmation_jobs; Type: TABLE DATA; Schema: reportq; Owner: -
--



--
-- Data for Name: confirmations; Type: TABLE DATA; Schema: reportq; Owner: -
--



--
-- Data for Name: consumers; Type: TABLE DATA; Schema: reportq; Owner: -
--



--
-- Data for Name: control; Type: TABLE DATA; Schema: reportq; Owner: -
--

INSERT INTO reportq.control VALUES (0, 0);


--
-- Data for Name: counts; Type: TABLE DATA; Schema: reportq; Owner: -
--

INSERT INTO reportq.counts OVERRIDING SYSTEM VALUE VALUES (1, 'report', 'queued', 0, 'default');
INSERT INTO reportq.counts OVERRIDING SYSTEM VALUE VALUES (2, 'report', 'running', 0, 'default');
INSERT INTO reportq.counts OVERRIDING SYSTEM VALUE VALUES (3, 'report', 'succeeded', 1, 'default');
INSERT INTO reportq.counts OVERRIDING SYSTEM VALUE VALUES (6, 'probe', 'succeeded', 1, 'default');
INSERT INTO reportq.counts OVERRIDING SYSTEM VALUE VALUES (5, 'probe', 'running', 0, 'default');
INSERT INTO reportq.counts OVERRIDING SYSTEM VALUE VALUES (7, 'probe', 'failed', 1, 'default');
INSERT INTO reportq.counts OVERRIDING SYSTEM VALUE VALUES (8, 'undecodable', 'queued', 0, 'default');
INSERT INTO reportq.counts OVERRIDING SYSTEM VALUE VALUES (9, 'undecodable', 'running', 0, 'default');
INSERT INTO reportq.counts OVERRIDING SYSTEM VALUE VALUES (10, 'undecodable', 'failed', 1, 'default');
INSERT INTO reportq.counts OVERRIDING SYSTEM VALUE VALUES (4, 'probe', 'queued', 1, 'default');


--
-- Data for Name: facts; Type: TABLE DATA; Schema: reportq; Owner: -
--

INSERT INTO reportq.facts VALUES ('cookie secret', 'B5iHM86zRtzgyUu6SXrV65En6VwlRqrTNalejanwZDRp');
INSERT INTO reportq.facts VALUES ('database identity', '5 16391');
INSERT INTO reportq.facts VALUES ('files identity', '2027-01-02T18:08:03.538258126Z');
INSERT INTO reportq.facts VALUES ('queue', 'the folder marked a76b5a0cfb3a');
INSERT INTO reportq.facts VALUES ('files', 'the folder marked c966e9734808');
INSERT INTO reportq.facts VALUES ('name', '7abf6595ba82');


--
-- Data for Name: jobs; Type: TABLE DATA; Schema: reportq; Owner: -
--

INSERT INTO reportq.jobs OVERRIDING SYSTEM VALUE VALUES (5, '01a2d7965c4f713499dd015a4e431bda', 'probe', 'queued', 1798913285199, 1798913285199, NULL, 1798913285218, 0, 0, 0, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '_reportq/7abf6595ba82/uploads/01a2d7965c4a7225a7c4bd2e359f08a6', NULL, '{"file_name":"sales.csv","input":"_reportq/7abf6595ba82/uploads/01a2d7965c4a7225a7c4bd2e359f08a6"}', NULL, NULL, 0, NULL, 0, 'operator', 'default', '', NULL, NULL, 0);
INSERT INTO reportq.jobs OVERRIDING SYSTEM VALUE VALUES (1, '01a2d796567d7211863f876132678203', 'report', 'succeeded', 1798913283709, 1798913283711, NULL, 1798913283737, 0, 1, 1, 0, 'worker', 1798913283743, 0, 1798913283774, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '_reportq/7abf6595ba82/uploads/01a2d796567375cbaa0373be106fda7e', '{"date":"Date","files":["report.html","report.xlsx","report.json","breakdown.csv"],"group_by":"Region","measure":"Amount","rows":3,"total":"31.75"}', '{"file_name":"sales.csv","input":"_reportq/7abf6595ba82/uploads/01a2d796567375cbaa0373be106fda7e"}', NULL, NULL, 0, NULL, 0, 'operator', 'default', '', NULL, NULL, 0);
INSERT INTO reportq.jobs OVERRIDING SYSTEM VALUE VALUES (2, '01a2d79656f176ee9afc8c3d499a8df0', 'probe', 'succeeded', 1798913283825, 1798913283826, NULL, NULL, 0, 1, 1, 0, 'worker', 1798913283835, 0, 1798913283846, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '_reportq/7abf6595ba82/uploads/01a2d79656ea77199591baa4a859bca3', '{"attempt":1,"files":["size.txt"]}', '{"file_name":"sales.csv","input":"_reportq/7abf6595ba82/uploads/01a2d79656ea77199591baa4a859bca3"}', NULL, NULL, 0, NULL, 0, 'operator', 'default', '', NULL, NULL, 0);
INSERT INTO reportq.jobs OVERRIDING SYSTEM VALUE VALUES (3, '01a2d796571a769d8003065d3b7b4b82', 'probe', 'failed', 1798913283866, 1798913283939, NULL, NULL, 0, 2, 2, 0, 'worker', 1798913283976, 0, 1798913283976, 'The probe failed on purpose, on attempt 2.', '68ffa1868c33e4d0', 1798913284158, 'ba25ede97bab7514c084f20ed97671c0', NULL, NULL, NULL, NULL, NULL, NULL, '{"fail_attempts":2,"log":"a line"}', NULL, NULL, 0, NULL, 0, 'operator', 'default', '', NULL, NULL, 0);
INSERT INTO reportq.jobs OVERRIDING SYSTEM VALUE VALUES (4, '1798913284039-4', 'undecodable', 'failed', 1798913284046, 1798913284046, NULL, 1798913284046, 0, 1, 1, 0, 'worker', 1798913284050, 0, 1798913284050, 'The message cannot be decoded: the text is neither Base64 nor JSON. Expected Base64 of a JSON object with kind and params.', 'e0188f400c2fe825', 1798913284158, 'e27fa5ac74adfe3d530c9d23cfbe6a52', NULL, NULL, NULL, NULL, NULL, NULL, '{}', 'not a message', NULL, 0, NULL, 1, NULL, 'default', '', NULL, NULL, 0);


--
-- Data for Name: kinds; Type: TABLE DATA; Schema: reportq; Owner: -
--

INSERT INTO reportq.kinds VALUES ('probe');
INSERT INTO reportq.kinds VALUES ('report');


--
-- Data for Name: leaders; Type: TABLE DATA; Schema: reportq; Owner: -
--



--
-- Data for Name: logs; Type: TABLE DATA; Schema: reportq; Owner: -
--

INSERT INTO reportq.logs VALUES (3, 1, 'a line
');
INSERT INTO reportq.logs VALUES (3, 2, 'a line
');


--
-- Data for Name: migrations; Type: TABLE DATA; Schema: reportq; Owner: -
--

INSERT INTO reportq.migrations VALUES (1);
INSERT INTO reportq.migrations VALUES (2);


--
-- Data for Name: paused_queues; Type: TABLE DATA; Schema: reportq; Owner: -
--



--
-- Data for Name: poison_copies; Type: TABLE DATA; Schema: reportq; Owner: -
--

INSERT INTO reportq.poison_copies OVERRIDING SYSTEM VALUE VALUES (1, 3, 'keep', NULL, 1, 0, '1798913284158-1', '1843017413581', 'ba25ede97bab7514c084f20ed97671c0', 'eyJ2IjoxLCJpZCI6IjAxYTJkNzk2NTcxYTc2OWQ4MDAzMDY1ZDNiN2I0YjgyIiwia2luZCI6InByb2JlIiwicGFyYW1zIjp7ImZhaWxfYXR0ZW1wdHMiOjIsImxvZyI6ImEgbGluZSJ9fQ==', 'default');
INSERT INTO reportq.poison_copies OVERRIDING SYSTEM VALUE VALUES (2, 4, 'keep', NULL, 1, 0, '1798913284158-2', '1843017413581', 'e27fa5ac74adfe3d530c9d23cfbe6a52', 'not a message', 'default');


--
-- Data for Name: schedules; Type: TABLE DATA; Schema: reportq; Owner: -
--



--
-- Data for Name: tokens; Type: TABLE DATA; Schema: reportq; Owner: -
--



--
-- Data for Name: tombstones; Type: TABLE DATA; Schema: reportq; Owner: -
--



--
-- Data for Name: workers; Type: TABLE DATA; Schema: reportq; Owner: -
--



--
-- Name: actions_seq_seq; Type: SEQUENCE SET; Schema: reportq; Owner: -
--

SELECT pg_catalog.setval('reportq.actions_seq_seq', 1, false);


--
-- Name: counts_seq_seq; Type: SEQUENCE SET; Schema: reportq; Owner: -
--

SELECT pg_catalog.setval('reportq.counts_seq_seq', 10, true);


--
-- Name: jobs_seq_seq; Type: SEQUENCE SET; Schema: reportq; Owner: -
--

SELECT pg_catalog.setval('reportq.jobs_seq_seq', 5, true);


--
-- Name: poison_copies_seq_seq; Type: SEQUENCE SET; Schema: reportq; Owner: -
--

SELECT pg_catalog.setval('reportq.poison_copies_seq_seq', 2, true);


--
-- Name: actions actions_pkey; Type: CONSTRAINT; Schema: reportq; Owner: -
--

ALTER TABLE ONLY reportq.actions
    ADD CONSTRAINT actions_pkey PRIMARY KEY (seq);


--
-- Name: attempts attempts_pkey; Type: CONSTRAINT; Schema: reportq; Owner: -
--

ALTER TABLE ONLY reportq.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (job, number);


--
-- Name: confirmation_jobs confirmation_jobs_pkey; Type: CONSTRAINT; Schema: reportq; Owner: -
--

ALTER TABLE ONLY reportq.confirmation_jobs
    ADD CONSTRAINT confirmation_jobs_pkey PRIMARY KEY (id);


--
-- Name: confirmations confirmations_pkey; Type: CONSTRAINT; Schema: reportq; Owner: -
--

ALTER TABLE ONLY reportq.confirmations
    ADD CONSTRAINT confirmations_pkey PRIMARY KEY (id);


--
-- Name: consumers consumers_pkey; Type: CONSTRAINT; Schema: reportq; Owner: -
--

ALTER TABLE ONLY reportq.consumers
    ADD CONSTRAINT consumers_pkey PRIMARY KEY (worker, queue);


--
-- Name: counts counts_pkey; Type: CONSTRAINT; Schema: reportq; Owner: -
--

ALTER TABLE ONLY reportq.counts
    ADD CONSTRAINT counts_pkey PRIMARY KEY (seq);


--
-- Name: facts facts_pkey; Type: CONSTRAINT; Schema: reportq; Owner: -
--

ALTER TABLE ONLY reportq.facts
    ADD CONSTRAINT facts_pkey PRIMARY KEY (name);


--
-- Name: jobs jobs_id_key; Type: CONSTRAINT; Schema: reportq; Owner: -
--

ALTER TABLE ONLY reportq.jobs
    ADD CONSTRAINT jobs_id_key UNIQUE (id);


--
-- Name: jobs jobs_pkey; Type: CONSTRAINT; Schema: reportq; Owner: -
--

ALTER TABLE ONLY reportq.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (seq);


--
-- Name: kinds kinds_pkey; Type: CONSTRAINT; Schema: reportq; Owner: -
--

ALTER TABLE ONLY reportq.kinds
    ADD CONSTRAINT kinds_pkey PRIMARY KEY (name);


--
-- Name: leaders leaders_pkey; Type: CONSTRAINT; Schema: reportq; Owner: -
--

ALTER TABLE ONLY reportq.leaders
    ADD CONSTRAINT leaders_pkey PRIMARY KEY (role);


--
-- Name: logs logs_pkey; Type: CONSTRAINT; Schema: reportq; Owner: -
--

ALTER TABLE ONLY reportq.logs
    ADD CONSTRAINT logs_pkey PRIMARY KEY (job, attempt);


--
-- Name: migrations migrations_pkey; Type: CONSTRAINT; Schema: reportq; Owner: -
--

ALTER TABLE ONLY reportq.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (step);


--
-- Name: paused_queues paused_queues_pkey; Type: CONSTRAINT; Schema: reportq; Owner: -
--

ALTER TABLE ONLY reportq.paused_queues
    ADD CONSTRAINT paused_queues_pkey PRIMARY KEY (queue);


--
-- Name: poison_copies poison_copies_pkey; Type: CONSTRAINT; Schema: reportq; Owner: -
--

ALTER TABLE ONLY reportq.poison_copies
    ADD CONSTRAINT poison_copies_pkey PRIMARY KEY (seq);


--
-- Name: schedules schedules_pkey; Type: CONSTRAINT; Schema: reportq; Owner: -
--

ALTER TABLE ONLY reportq.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (name);


--
-- Name: tokens tokens_hash_key; Type: CONSTRAINT; Schema: reportq; Owner: -
--

ALTER TABLE ONLY reportq.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);


--
-- Name: tokens tokens_owner_key; Type: CONSTRAINT; Schema: reportq; Owner: -
--

ALTER TABLE ONLY reportq.tokens
    ADD CONSTRAINT tokens_owner_key UNIQUE (owner);


--
-- Name: tokens tokens_pkey; Type: CONSTRAINT; Schema: reportq; Owner: -
--

ALTER TABLE ONLY reportq.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (name);


--
-- Name: tombstones tombstones_pkey; Type: CONSTRAINT; Schema: reportq; Owner: -
--

ALTER TABLE ONLY reportq.tombstones
    ADD CONSTRAINT tombstones_pkey PRIMARY KEY (name);


--
-- Name: workers workers_pkey; Type: CONSTRAINT; Schema: reportq; Owner: -
--

ALTER TABLE ONLY reportq.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (name);


--
-- Name: actions_by_job; Type: INDEX; Schema: reportq; Owner: -
--

CREATE INDEX actions_by_job ON reportq.actions USING btree (job);


--
-- Name: activity_by_time; Type: INDEX; Schema: reportq; Owner: -
--

CREATE UNIQUE INDEX activity_by_time ON reportq.activity USING btree (at, worker);


--
-- Name: counts_by_kind_and_state; Type: INDEX; Schema: reportq; Owner: -
--

CREATE INDEX counts_by_kind_and_state ON reportq.counts USING btree (kind, state);


--
-- Name: jobs_admitted; Type: INDEX; Schema: reportq; Owner: -
--

CREATE INDEX jobs_admitted ON reportq.jobs USING btree (kind, state) WHERE (admitted = 1);


--
-- Name: jobs_awaiting; Type: INDEX; Schema: reportq; Owner: -
--

CREATE INDEX jobs_awaiting ON reportq.jobs USING btree (seq) WHERE (waits_for = 'children'::text);


--
-- Name: jobs_by_cause; Type: INDEX; Schema: reportq; Owner: -
--

CREATE INDEX jobs_by_cause ON reportq.jobs USING btree (cause, seq, finished_at) WHERE (cause IS NOT NULL);


--
-- Name: jobs_by_hash; Type: INDEX; Schema: reportq; Owner: -
--

CREATE INDEX jobs_by_hash ON reportq.jobs USING btree (hash) WHERE (hash IS NOT NULL);


--
-- Name: jobs_by_input; Type: INDEX; Schema: reportq; Owner: -
--

CREATE INDEX jobs_by_input ON reportq.jobs USING btree (input) WHERE (input IS NOT NULL);


--
-- Name: jobs_by_kind_and_state; Type: INDEX; Schema: reportq; Owner: -
--

CREATE INDEX jobs_by_kind_and_state ON reportq.jobs USING btree (kind, state, seq);


--
-- Name: jobs_by_owner; Type: INDEX; Schema: reportq; Owner: -
--

CREATE INDEX jobs_by_owner ON reportq.jobs USING btree (owner, seq) WHERE (owner IS NOT NULL);


--
-- Name: jobs_by_parent; Type: INDEX; Schema: reportq; Owner: -
--

CREATE INDEX jobs_by_parent ON reportq.jobs USING btree (parent, finished_at) WHERE (parent IS NOT NULL);


--
-- Name: jobs_due; Type: INDEX; Schema: reportq; Owner: -
--

CREATE INDEX jobs_due ON reportq.jobs USING btree (queue, due_at) WHERE ((state = 'queued'::text) AND (waits_for IS NULL));


--
-- Name: jobs_in_line; Type: INDEX; Schema: reportq; Owner: -
--

CREATE INDEX jobs_in_line ON reportq.jobs USING btree (kind, group_name, seq) WHERE ((waits_for = 'limit'::text) AND (send_at IS NULL));


--
-- Name: jobs_outbox; Type: INDEX; Schema: reportq; Owner: -
--

CREATE INDEX jobs_outbox ON reportq.jobs USING btree (queue, send_at) WHERE (send_at IS NOT NULL);


--
-- Name: poison_copies_by_job; Type: INDEX; Schema: reportq; Owner: -
--

CREATE INDEX poison_copies_by_job ON reportq.poison_copies USING btree (job);


--
-- Name: poison_copies_owed; Type: INDEX; Schema: reportq; Owner: -
--

CREATE INDEX poison_copies_owed ON reportq.poison_copies USING btree (pending_at) WHERE (pending_at IS NOT NULL);


--
-- Name: tombstones_by_end; Type: INDEX; Schema: reportq; Owner: -
--

CREATE INDEX tombstones_by_end ON reportq.tombstones USING btree (until);


--
-- Name: jobs count_delete; Type: TRIGGER; Schema: reportq; Owner: -
--

CREATE TRIGGER count_delete AFTER DELETE ON reportq.jobs REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT EXECUTE FUNCTION reportq.count_jobs();


--
-- Name: jobs count_insert; Type: TRIGGER; Schema: reportq; Owner: -
--

CREATE TRIGGER count_insert AFTER INSERT ON reportq.jobs REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION reportq.count_jobs();


--
-- Name: jobs count_update; Type: TRIGGER; Schema: reportq; Owner: -
--

CREATE TRIGGER count_update AFTER UPDATE ON reportq.jobs REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION reportq.count_jobs();


--
-- Name: jobs owe_webhook; Type: TRIGGER; Schema: reportq; Owner: -
--

CREATE TRIGGER owe_webhook AFTER UPDATE OF state ON reportq.jobs FOR EACH ROW WHEN (((new.owner IS NOT NULL) AND (new.finished_at IS NOT NULL) AND (new.state <> old.state) AND (new.parent IS NULL))) EXECUTE FUNCTION reportq.owe_webhook();


--
-- Name: FUNCTION submit(kind text, params jsonb, run_at timestamp with time zone, key text, "group" text); Type: ACL; Schema: reportq; Owner: -
--

REVOKE ALL ON FUNCTION reportq.submit(kind text, params jsonb, run_at timestamp with time zone, key text, "group" text) FROM PUBLIC;


--
-- PostgreSQL database dump complete
--


