//! Whether `\"` is a quotation mark in a cell, as databases write it, or a backslash and then a mark, as in `"C:\"`.

/// How a record's quotes can be read.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    Well,
    Badly,
    /// The text ends first.
    Unknown,
}

/// Whether the record that `text` starts with makes sense only if a backslash escapes, so that standard CSV is never
/// read otherwise. `None` if that takes more text and this is not the `last` of it.
#[cold]
pub fn escapes(text: &[u8], separator: u8, last: bool) -> Option<bool> {
    match (fit(text, separator, false), last) {
        (Fit::Well, _) => Some(false),
        (Fit::Unknown, false) => None,
        _ => match (fit(text, separator, true), last) {
            (Fit::Unknown, false) => None,
            (fit, _) => Some(fit == Fit::Well),
        },
    }
}

fn fit(mut text: &[u8], separator: u8, escaping: bool) -> Fit {
    let (mut quoted, mut cell_start) = (false, true);
    loop {
        let length = match *text {
            [] => return Fit::Unknown,
            [b'\\', b'\\' | b'"', ..] if escaping => 2,
            [b'"', b'"', ..] if quoted => 2,
            [b'"', next, ..] if quoted && next != separator && !matches!(next, b'\r' | b'\n') => return Fit::Badly,
            [b'"', ..] if !quoted && !cell_start => return Fit::Badly,
            [b'"', ..] => {
                quoted = !quoted;
                1
            }
            [b'\r' | b'\n', ..] if !quoted => return Fit::Well,
            _ => 1,
        };
        cell_start = text[0] == separator || cell_start && text[0] == b' ';
        text = &text[length..];
    }
}

/// Whether the byte after `text` is escaped: `\\` is a backslash, and escapes nothing.
pub fn ends_in_escape(text: &[u8]) -> bool {
    text.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
}
