-- Whichever way a token's job ends, the same transaction inserts the job that tells the token's webhook.
CREATE TRIGGER owe_webhook AFTER UPDATE OF state ON jobs
WHEN NEW.owner IS NOT NULL AND NEW.finished_at IS NOT NULL AND NEW.state <> OLD.state AND NEW.parent IS NULL
BEGIN
    INSERT INTO jobs (id, kind, queue, state, created_at, due_at, send_at, group_name, params)
    SELECT lower(hex(randomblob(16))), 'reportq-webhook', 'webhooks', 'queued', {now}, {now}, {now}, tokens.name,
           json_object('job', NEW.id, 'kind', NEW.kind, 'state', NEW.state, 'at', NEW.finished_at, 'owner', NEW.owner)
    FROM tokens WHERE tokens.owner = NEW.owner AND tokens.webhook IS NOT NULL;
END;
