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
-- Name: add_count(text, text, bigint); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.add_count(of_kind text, of_state text, difference bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE counts SET n = n + difference
    WHERE seq = (SELECT seq FROM counts WHERE kind = of_kind AND state = of_state LIMIT 1 FOR UPDATE SKIP LOCKED);
    IF NOT FOUND THEN
        INSERT INTO counts (kind, state, n) VALUES (of_kind, of_state, difference);
    END IF;
END $$;


--
-- Name: count_jobs(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.count_jobs() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF TG_OP <> 'INSERT' THEN
        PERFORM add_count(kind, state, -count(*)) FROM old_rows GROUP BY kind, state;
    END IF;
    IF TG_OP <> 'DELETE' THEN
        PERFORM add_count(kind, state, count(*)) FROM new_rows GROUP BY kind, state;
    END IF;
    RETURN NULL;
END $$;


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: actions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.actions (
    seq bigint NOT NULL,
    job bigint,
    action text NOT NULL,
    who text NOT NULL,
    at bigint NOT NULL
);


--
-- Name: actions_seq_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.actions ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.actions_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: activity; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.activity (
    at bigint NOT NULL,
    started bigint NOT NULL,
    waited_ms bigint NOT NULL,
    succeeded bigint NOT NULL,
    failed bigint NOT NULL
);


--
-- Name: attempts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.attempts (
    job bigint NOT NULL,
    number bigint NOT NULL,
    worker text NOT NULL,
    started_at bigint NOT NULL,
    finished_at bigint NOT NULL,
    outcome text NOT NULL,
    error text
);


--
-- Name: control; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.control (
    paused bigint NOT NULL,
    cancels bigint NOT NULL
);


--
-- Name: counts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.counts (
    seq bigint NOT NULL,
    kind text NOT NULL,
    state text NOT NULL,
    n bigint NOT NULL
);


--
-- Name: counts_seq_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.counts ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.counts_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: facts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.facts (
    name text NOT NULL,
    value text NOT NULL
);


--
-- Name: jobs; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.jobs (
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
    spent bigint DEFAULT 0 NOT NULL,
    losses bigint DEFAULT 0 NOT NULL,
    worker text,
    ready_at bigint,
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
    text text
);


--
-- Name: jobs_seq_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.jobs ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.jobs_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: leaders; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.leaders (
    chore text NOT NULL,
    holder text NOT NULL,
    until bigint NOT NULL
);


--
-- Name: migrations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.migrations (
    step bigint NOT NULL
);


--
-- Name: poison_copies; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.poison_copies (
    seq bigint NOT NULL,
    job bigint NOT NULL,
    fate text NOT NULL,
    tend_at bigint,
    puts bigint DEFAULT 0 NOT NULL,
    scans bigint DEFAULT 0 NOT NULL,
    message_id text,
    receipt text,
    hash text NOT NULL,
    text text NOT NULL
);


--
-- Name: poison_copies_seq_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.poison_copies ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.poison_copies_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: tombstones; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.tombstones (
    name text NOT NULL,
    until bigint NOT NULL
);


--
-- Name: workers; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.workers (
    name text NOT NULL,
    host text NOT NULL,
    version text NOT NULL,
    slots bigint NOT NULL,
    started_at bigint NOT NULL,
    seen_at bigint NOT NULL,
    passed_at bigint NOT NULL
);


--
-- Data for Name: actions; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: activity; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.activity VALUES (1798906096392, 2, 70, 2, 0);
INSERT INTO public.activity VALUES (1798906098400, 2, 71, 0, 2);
INSERT INTO public.activity VALUES (1798906100408, 1, 2, 0, 1);


--
-- Data for Name: attempts; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.attempts VALUES (1, 1, 'worker', 1798906094383, 1798906094430, 'succeeded', NULL);
INSERT INTO public.attempts VALUES (2, 1, 'worker', 1798906095892, 1798906095914, 'succeeded', NULL);
INSERT INTO public.attempts VALUES (3, 1, 'worker', 1798906097420, 1798906097423, 'failed', 'The probe failed on purpose, on attempt 1.');
INSERT INTO public.attempts VALUES (3, 2, 'worker', 1798906097530, 1798906097535, 'failed', 'The probe failed on purpose, on attempt 2.');
INSERT INTO public.attempts VALUES (4, 1, 'worker', 1798906099093, 1798906099096, 'failed', 'The message cannot be decoded: the text is neither Base64 nor JSON. Expected Base64 of a JSON object with kind and params.');


--
-- Data for Name: control; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.control VALUES (0, 0);


--
-- Data for Name: counts; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.counts OVERRIDING SYSTEM VALUE VALUES (1, 'report', 'queued', 0);
INSERT INTO public.counts OVERRIDING SYSTEM VALUE VALUES (2, 'report', 'running', 0);
INSERT INTO public.counts OVERRIDING SYSTEM VALUE VALUES (5, 'probe', 'running', 0);
INSERT INTO public.counts OVERRIDING SYSTEM VALUE VALUES (8, 'undecodable', 'queued', 0);
INSERT INTO public.counts OVERRIDING SYSTEM VALUE VALUES (9, 'undecodable', 'running', 0);
INSERT INTO public.counts OVERRIDING SYSTEM VALUE VALUES (4, 'probe', 'queued', 1);
INSERT INTO public.counts OVERRIDING SYSTEM VALUE VALUES (10, 'undecodable', 'failed', 1);
INSERT INTO public.counts OVERRIDING SYSTEM VALUE VALUES (3, 'report', 'succeeded', 1);
INSERT INTO public.counts OVERRIDING SYSTEM VALUE VALUES (7, 'probe', 'failed', 1);
INSERT INTO public.counts OVERRIDING SYSTEM VALUE VALUES (6, 'probe', 'succeeded', 1);


--
-- Data for Name: facts; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.facts VALUES ('queue', 'the folder marked 14398ff100a5');
INSERT INTO public.facts VALUES ('files', 'the folder marked a421dcd37b49');
INSERT INTO public.facts VALUES ('name', 'd75f0049bf89');


--
-- Data for Name: jobs; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.jobs OVERRIDING SYSTEM VALUE VALUES (5, '01a2d728bd7976d0bc142979a6daddc8', 'probe', 'queued', 1798906101113, 1798906101113, NULL, 1798906101122, 0, 0, 0, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '_reportq/d75f0049bf89/uploads/01a2d728bd747118ac1f5c02da13d8d7', NULL, '{"file_name":"sales.csv","input":"_reportq/d75f0049bf89/uploads/01a2d728bd747118ac1f5c02da13d8d7"}', NULL);
INSERT INTO public.jobs OVERRIDING SYSTEM VALUE VALUES (1, '01a2d728a2fe765ea98fd6bd7b4610c0', 'report', 'succeeded', 1798906094334, 1798906094427, NULL, 1798906094352, 0, 1, 1, 0, 'worker', 1798906094338, 1798906094383, 0, 1798906094427, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '_reportq/d75f0049bf89/uploads/01a2d728a2f376989bbad23e3592223d', '{"date":"Date","files":["report.html","report.xlsx","report.json","breakdown.csv"],"group_by":"Region","measure":"Amount","rows":3,"total":"31.75"}', '{"file_name":"sales.csv","input":"_reportq/d75f0049bf89/uploads/01a2d728a2f376989bbad23e3592223d"}', NULL);
INSERT INTO public.jobs OVERRIDING SYSTEM VALUE VALUES (2, '01a2d728a8f97421ac121dbd50842eac', 'probe', 'succeeded', 1798906095866, 1798906095914, NULL, 1798906095890, 0, 1, 1, 0, 'worker', 1798906095867, 1798906095892, 0, 1798906095914, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '_reportq/d75f0049bf89/uploads/01a2d728a8f476beaed14b95fa4b5ce9', '{"attempt":1,"files":["size.txt"]}', '{"file_name":"sales.csv","input":"_reportq/d75f0049bf89/uploads/01a2d728a8f476beaed14b95fa4b5ce9"}', NULL);
INSERT INTO public.jobs OVERRIDING SYSTEM VALUE VALUES (3, '01a2d728aef6713f999ac25e7e6136ce', 'probe', 'failed', 1798906097398, 1798906097534, NULL, 1798906097418, 0, 2, 2, 0, 'worker', 1798906097478, 1798906097530, 0, 1798906097534, 'The probe failed on purpose, on attempt 2.', 'aefae7aabc0d11aa', 1798906097611, 'd2128f988f4a9e5f9d9c0ee6ddf9b9f5', NULL, NULL, NULL, NULL, NULL, NULL, '{"fail_attempts":2}', NULL);
INSERT INTO public.jobs OVERRIDING SYSTEM VALUE VALUES (4, '1798906099066-4', 'undecodable', 'failed', 1798906099091, 1798906099096, NULL, 1798906099091, 0, 1, 1, 0, 'worker', 1798906099091, 1798906099093, 0, 1798906099096, 'The message cannot be decoded: the text is neither Base64 nor JSON. Expected Base64 of a JSON object with kind and params.', '7e29bc357e8b2e51', 1798906099240, 'e27fa5ac74adfe3d530c9d23cfbe6a52', NULL, NULL, NULL, NULL, NULL, NULL, '{}', 'not a message');


--
-- Data for Name: leaders; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: migrations; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.migrations VALUES (1);


--
-- Data for Name: poison_copies; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.poison_copies OVERRIDING SYSTEM VALUE VALUES (1, 3, 'keep', NULL, 1, 0, '1798906097611-1', '23360276618870', 'd2128f988f4a9e5f9d9c0ee6ddf9b9f5', 'eyJ2IjoxLCJpZCI6IjAxYTJkNzI4YWVmNjcxM2Y5OTlhYzI1ZTdlNjEzNmNlIiwia2luZCI6InByb2JlIiwicGFyYW1zIjp7ImZhaWxfYXR0ZW1wdHMiOjJ9fQ==');
INSERT INTO public.poison_copies OVERRIDING SYSTEM VALUE VALUES (2, 4, 'keep', NULL, 1, 0, '1798906099240-2', '25931635001775', 'e27fa5ac74adfe3d530c9d23cfbe6a52', 'not a message');


--
-- Data for Name: tombstones; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: workers; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Name: actions_seq_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.actions_seq_seq', 1, false);


--
-- Name: counts_seq_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.counts_seq_seq', 10, true);


--
-- Name: jobs_seq_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.jobs_seq_seq', 5, true);


--
-- Name: poison_copies_seq_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.poison_copies_seq_seq', 2, true);


--
-- Name: actions actions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.actions
    ADD CONSTRAINT actions_pkey PRIMARY KEY (seq);


--
-- Name: attempts attempts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (job, number);


--
-- Name: counts counts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.counts
    ADD CONSTRAINT counts_pkey PRIMARY KEY (seq);


--
-- Name: facts facts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.facts
    ADD CONSTRAINT facts_pkey PRIMARY KEY (name);


--
-- Name: jobs jobs_id_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_id_key UNIQUE (id);


--
-- Name: jobs jobs_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (seq);


--
-- Name: leaders leaders_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.leaders
    ADD CONSTRAINT leaders_pkey PRIMARY KEY (chore);


--
-- Name: migrations migrations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (step);


--
-- Name: poison_copies poison_copies_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.poison_copies
    ADD CONSTRAINT poison_copies_pkey PRIMARY KEY (seq);


--
-- Name: tombstones tombstones_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.tombstones
    ADD CONSTRAINT tombstones_pkey PRIMARY KEY (name);


--
-- Name: workers workers_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (name);


--
-- Name: actions_by_job; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX actions_by_job ON public.actions USING btree (job);


--
-- Name: activity_by_time; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX activity_by_time ON public.activity USING btree (at);


--
-- Name: counts_by_kind_and_state; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX counts_by_kind_and_state ON public.counts USING btree (kind, state);


--
-- Name: jobs_by_cause; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX jobs_by_cause ON public.jobs USING btree (cause, seq, finished_at) WHERE (cause IS NOT NULL);


--
-- Name: jobs_by_hash; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX jobs_by_hash ON public.jobs USING btree (hash) WHERE (hash IS NOT NULL);


--
-- Name: jobs_by_input; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX jobs_by_input ON public.jobs USING btree (input) WHERE (input IS NOT NULL);


--
-- Name: jobs_by_kind_and_state; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX jobs_by_kind_and_state ON public.jobs USING btree (kind, state, seq);


--
-- Name: jobs_by_owner; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX jobs_by_owner ON public.jobs USING btree (owner, seq) WHERE (owner IS NOT NULL);


--
-- Name: jobs_due; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX jobs_due ON public.jobs USING btree (due_at) WHERE (state = 'queued'::text);


--
-- Name: jobs_outbox; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX jobs_outbox ON public.jobs USING btree (send_at) WHERE (send_at IS NOT NULL);


--
-- Name: poison_copies_by_job; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX poison_copies_by_job ON public.poison_copies USING btree (job);


--
-- Name: poison_copies_owed; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX poison_copies_owed ON public.poison_copies USING btree (tend_at) WHERE (tend_at IS NOT NULL);


--
-- Name: tombstones_by_end; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX tombstones_by_end ON public.tombstones USING btree (until);


--
-- Name: jobs count_delete; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER count_delete AFTER DELETE ON public.jobs REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT EXECUTE FUNCTION public.count_jobs();


--
-- Name: jobs count_insert; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER count_insert AFTER INSERT ON public.jobs REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION public.count_jobs();


--
-- Name: jobs count_update; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER count_update AFTER UPDATE ON public.jobs REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION public.count_jobs();


--
-- PostgreSQL database dump complete
--


