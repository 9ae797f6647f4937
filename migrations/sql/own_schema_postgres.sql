-- Runs before the steps. It makes the schema that the search path names, and moves release 0.1.0's tables into it.
DO $$
DECLARE
    name TEXT;
BEGIN
    IF current_setting('search_path') <> 'reportq' THEN
        RETURN;
    END IF;
    IF to_regnamespace('reportq') IS NULL THEN
        CREATE SCHEMA reportq;
    END IF;
    IF to_regclass('reportq.migrations') IS NULL AND to_regclass('public.poison_copies') IS NOT NULL THEN
        FOREACH name IN ARRAY ARRAY['jobs', 'attempts', 'poison_copies', 'actions', 'tombstones', 'workers', 'activity',
                                    'control', 'leaders', 'facts', 'counts'] LOOP
            EXECUTE format('ALTER TABLE public.%I SET SCHEMA reportq', name);
        END LOOP;
        ALTER FUNCTION public.add_count SET SCHEMA reportq;
        ALTER FUNCTION public.count_jobs SET SCHEMA reportq;
        CREATE TABLE reportq.migrations (step BIGINT PRIMARY KEY);
        INSERT INTO reportq.migrations SELECT step FROM public.migrations;
        -- This makes 0.1.0 refuse to start, where it would otherwise begin a second, empty job store.
        INSERT INTO public.migrations VALUES (2);
    END IF;
END $$;
