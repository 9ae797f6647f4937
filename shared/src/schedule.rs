//! A schedule of the configuration file, and when it ticks.

use std::time::Duration;

use croner::{
    Cron,
    parser::{CronParser, FixedTimeRule, Seconds, Year},
};
use jiff::{Timestamp, ZonedDateTime, tz::TimeZone};
use serde::Deserialize;
use serde_json::{Map, Value};
use toml::Spanned;

use crate::{
    Time,
    config::{Kinds, Mistake, one_of},
    job::is_name,
};

/// A web that could submit nothing for this long, being asleep or cut off, counts as having been down.
const LONGEST_DELAY: Duration = Duration::from_hours(1);

#[derive(Clone, Debug)]
pub struct Schedule {
    pub name: String,
    pub kind: String,
    pub params: Value,
    /// Where the file has it.
    pub line: usize,
    cron: Cron,
    zone: TimeZone,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Section {
    kind: Spanned<String>,
    #[serde(default)]
    params: Map<String, Value>,
    cron: Spanned<String>,
    zone: Option<Spanned<String>>,
}

impl Section {
    pub fn read(self, name: &Spanned<String>, line: usize, kinds: &Kinds) -> Result<Schedule, Mistake> {
        if !is_name(name.get_ref()) {
            return Err((name.span(), "a schedule is called by 1 to 64 of A-Z a-z 0-9 _ -".into()));
        }
        let kind = one_of(kinds, "kind", &self.kind)?;
        let cron = parse_cron(self.cron.get_ref()).map_err(|why| (self.cron.span(), why))?;
        let zone = match &self.zone {
            Some(zone) => parse_zone(zone.get_ref()).map_err(|why| (zone.span(), why))?,
            None => TimeZone::UTC,
        };
        Ok(Schedule { name: name.to_string(), kind, params: self.params.into(), line, cron, zone })
    }
}

/// Five fields, or six with the seconds in front. A list or a range of hours names fixed times, as in Vixie cron.
fn parse_cron(text: &str) -> Result<Cron, String> {
    let parser = CronParser::builder().seconds(Seconds::Optional).year(Year::Disallowed);
    let cron = parser.fixed_time_rule(FixedTimeRule::NoWildcard).build().parse(text);
    let cron = cron.map_err(|error| format!("\"{text}\" is not a cron expression such as \"0 2 * * *\": {error}"))?;
    let ticks = cron.find_next_occurrence(&Timestamp::now().to_zoned_datetime(TimeZone::UTC), false).is_ok();
    if ticks { Ok(cron) } else { Err(format!("\"{text}\" names a day that never comes")) }
}

fn parse_zone(name: &str) -> Result<TimeZone, String> {
    TimeZone::get(name).map_err(|_| format!("\"{name}\" is not a time zone such as Europe/Berlin"))
}

impl Schedule {
    pub fn cron(&self) -> &str {
        self.cron.as_str()
    }

    pub fn zone(&self) -> &str {
        self.zone.iana_name().unwrap_or("UTC")
    }

    /// `At 02:00.`
    pub fn in_words(&self) -> String {
        self.cron.describe()
    }

    pub fn tick_after(&self, time: Time) -> Option<Time> {
        self.cron.find_next_occurrence(&self.local(time), false).ok().map(instant)
    }

    /// The ticks to submit at `now`, oldest first: every one since web came `up`, and before them the latest of those
    /// that were missed while it was down.
    pub fn ticks_owed(&self, last_tick: Time, up: Time, now: Time) -> Vec<Time> {
        let up = up.min(now).max(now - LONGEST_DELAY);
        let mut ticks = Vec::new();
        if last_tick < up {
            let missed = self.cron.find_previous_occurrence(&self.local(up), true).ok().map(instant);
            ticks.extend(missed.filter(|missed| *missed > last_tick));
        }
        let later = std::iter::successors(self.tick_after(last_tick.max(up)), |tick| self.tick_after(*tick));
        ticks.extend(later.take_while(|tick| *tick <= now));
        ticks
    }

    /// To the whole second, as ticks are.
    fn local(&self, time: Time) -> ZonedDateTime {
        Timestamp::from(Time(time.0 - time.0.rem_euclid(1000))).to_zoned_datetime(self.zone.clone())
    }
}

fn instant(local: ZonedDateTime) -> Time {
    Time(local.timestamp().as_millisecond())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(text: &str) -> Time {
        Time(text.parse::<Timestamp>().unwrap().as_millisecond())
    }

    fn in_berlin(cron: &str) -> Schedule {
        let zone = parse_zone("Europe/Berlin").unwrap();
        Schedule {
            name: "test".into(),
            kind: "probe".into(),
            params: Value::Null,
            line: 1,
            cron: parse_cron(cron).unwrap(),
            zone,
        }
    }

    /// What a web submits that comes up at `from` and looks once a minute, as local times.
    fn ticks(cron: &str, from: &str, hours: u64) -> Vec<String> {
        let (schedule, up, mut ticks) = (in_berlin(cron), at(from), Vec::new());
        for minute in 1..=hours * 60 {
            let last_tick = ticks.last().copied().unwrap_or(up);
            ticks.extend(schedule.ticks_owed(last_tick, up, up + Duration::from_mins(minute)));
        }
        ticks.iter().map(|tick| schedule.local(*tick).strftime("%d %H:%M%z").to_string()).collect()
    }

    #[test]
    fn a_fixed_time_that_the_clocks_skip_runs_when_they_have_changed() {
        assert_eq!(ticks("30 2 * * *", "2026-03-28T12:00Z", 48), ["29 03:00+0200", "30 02:30+0200"]);
        assert_eq!(ticks("30 2,14 * * *", "2026-03-28T20:00Z", 24), ["29 03:00+0200", "29 14:30+0200"]);
    }

    #[test]
    fn a_fixed_time_that_the_clocks_repeat_runs_once() {
        assert_eq!(ticks("30 2 * * *", "2026-10-24T12:00Z", 48), ["25 02:30+0200", "26 02:30+0100"]);
        assert_eq!(ticks("30 2,14 * * *", "2026-10-24T20:00Z", 24), ["25 02:30+0200", "25 14:30+0100"]);
        let (first, after_the_second) = (at("2026-10-25T00:30Z"), at("2026-10-25T01:45Z"));
        assert_eq!(in_berlin("30 2 * * *").ticks_owed(first, after_the_second, after_the_second), []);
    }

    #[test]
    fn an_interval_keeps_its_pace_through_both_changes() {
        assert_eq!(ticks("30 * * * *", "2026-03-29T00:00Z", 2), ["29 01:30+0100", "29 03:30+0200"]);
        assert_eq!(ticks("30 * * * *", "2026-10-25T00:00Z", 2), ["25 02:30+0200", "25 02:30+0100"]);
    }

    #[test]
    fn of_the_ticks_that_were_missed_while_web_was_down_the_latest_runs() {
        let (last_tick, up) = (at("2026-06-01T10:00Z"), at("2026-06-05T08:00:30.250Z"));
        let owed = in_berlin("* * * * *").ticks_owed(last_tick, up, at("2026-06-05T08:02:10Z"));
        assert_eq!(owed, ["2026-06-05T08:00Z", "2026-06-05T08:01Z", "2026-06-05T08:02Z"].map(at));
    }

    #[test]
    fn a_web_that_slept_makes_up_for_one_hour() {
        let up = at("2026-06-01T10:00Z");
        let owed = in_berlin("0 * * * *").ticks_owed(up, up, at("2026-06-02T10:30Z"));
        assert_eq!(owed, ["2026-06-02T09:00Z", "2026-06-02T10:00Z"].map(at));
    }

    #[test]
    fn a_mistake_is_named() {
        assert!(parse_cron("0 25 * * *").unwrap_err().contains("not a cron expression"));
        assert!(parse_cron("0 0 30 2 *").unwrap_err().contains("never comes"));
        assert!(parse_zone("Europe/Berlim").unwrap_err().contains("Europe/Berlim"));
    }
}
