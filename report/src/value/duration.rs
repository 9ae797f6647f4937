//! Lengths of time: `5:15`, `37:30:00`, `-0:45`, `1h 30m`, `PT1H30M`.

use super::{Value, eat, take};

pub fn parse(cell: &[u8]) -> Option<Value> {
    let mut rest = cell;
    let sign = if eat(&mut rest, &["-", "−"]) { -1 } else { 1 };
    let (seconds, elapsed) = match with_colons(rest) {
        Some(seconds) => (seconds, sign < 0 || seconds > 86_400),
        None => (with_units(rest)?, true),
    };
    Some(Value::Duration { seconds: sign * seconds, elapsed })
}

fn whole(rest: &mut &[u8], most_digits: usize) -> Option<i64> {
    let digits = take(rest, u8::is_ascii_digit);
    let value = || digits.iter().fold(0, |value, digit| value * 10 + i64::from(digit - b'0'));
    (1..=most_digits).contains(&digits.len()).then(value)
}

/// Hours and minutes, with or without seconds.
fn with_colons(mut rest: &[u8]) -> Option<i64> {
    let hours = whole(&mut rest, 6)?;
    let sixtieths = |tens: u8, ones: u8| i64::from(tens - b'0') * 10 + i64::from(ones - b'0');
    let [b':', tens @ b'0'..=b'5', ones @ b'0'..=b'9', ref rest @ ..] = *rest else { return None };
    let seconds = match *rest {
        [] | [b' ', b'h'] => 0,
        [b':', tens @ b'0'..=b'5', ones @ b'0'..=b'9'] => sixtieths(tens, ones),
        _ => return None,
    };
    Some(hours * 3600 + sixtieths(tens, ones) * 60 + seconds)
}

/// At least two of hours, minutes and seconds, since `5m` alone may be anything. A day may be 8 hours or 24.
fn with_units(mut rest: &[u8]) -> Option<i64> {
    const UNITS: [(&[&str], i64); 3] = [
        (&["hours", "hour", "hrs", "hr", "h", "H"], 3600),
        (&["minutes", "minute", "mins", "min", "m", "M"], 60),
        (&["seconds", "second", "secs", "sec", "s", "S"], 1),
    ];
    let least = if eat(&mut rest, &["PT"]) { 1 } else { 2 };
    let (mut units, mut seconds, mut parts) = (UNITS.iter(), 0, 0);
    while !rest.is_empty() {
        let count = whole(&mut rest, 6)?;
        eat(&mut rest, &[" "]);
        let (_, length) = units.find(|(names, _)| eat(&mut rest, names))?;
        eat(&mut rest, &[" "]);
        (seconds, parts) = (seconds + count * length, parts + 1);
    }
    (parts >= least).then_some(seconds)
}
