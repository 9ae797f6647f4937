-- How far each schedule of the configuration file has got.
CREATE TABLE schedules (
    name      TEXT PRIMARY KEY,
    timetable TEXT   NOT NULL, -- the cron expression and the zone that `last_tick` is about
    last_tick BIGINT NOT NULL, -- no tick up to this time is owed
    last_job  TEXT             -- an id
);
