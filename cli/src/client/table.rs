//! Text for a terminal.

use std::io::Write;

use reportq_shared::Time;
use reportq_web::pages::show;

/// Rows in aligned columns.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let mut table = tabwriter::TabWriter::new(Vec::new());
    for row in rows {
        _ = writeln!(table, "{}", row.map(|cell| plain(&cell)).join("\t"));
    }
    let text = table.into_inner().unwrap_or_default();
    String::from_utf8_lossy(&text).lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

/// A table under `heads`, or `empty` when it would have no row.
pub fn titled<const N: usize>(heads: [&str; N], rows: impl Iterator<Item = [String; N]>, empty: &str) -> String {
    let rows: Vec<_> = std::iter::once(heads.map(String::from)).chain(rows).collect();
    if rows.len() == 1 { empty.into() } else { table(rows) }
}

/// Users' text must not steer the terminal.
pub fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub fn short(text: &str) -> String {
    show::clip(text, 80)
}

pub fn local(time: Time) -> String {
    jiff::Timestamp::from(time).to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%F %T").to_string()
}
