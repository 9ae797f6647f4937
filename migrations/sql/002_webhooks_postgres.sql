-- Whichever way a token's job ends, the same transaction inserts the job that tells the token's webhook.
CREATE FUNCTION owe_webhook() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    token TEXT := (SELECT name FROM tokens WHERE owner = NEW.owner AND webhook IS NOT NULL);
BEGIN
    IF token IS NOT NULL THEN
        INSERT INTO jobs (id, kind, queue, state, created_at, due_at, send_at, group_name, params)
        VALUES (replace(gen_random_uuid()::text, '-', ''), 'reportq-webhook', 'webhooks', 'queued', {now}, {now}, {now}, token,
                json_build_object('job', NEW.id, 'kind', NEW.kind, 'state', NEW.state, 'at', NEW.finished_at,
                                  'owner', NEW.owner)::text);
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER owe_webhook AFTER UPDATE OF state ON jobs FOR EACH ROW
WHEN (NEW.owner IS NOT NULL AND NEW.finished_at IS NOT NULL AND NEW.state <> OLD.state AND NEW.parent IS NULL)
EXECUTE FUNCTION owe_webhook();
