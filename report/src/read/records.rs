//! The first records of a text whose separator is not known yet.
//!
//! What stands inside quotes says nothing of the separator, however many lines and commas it has. So each quoted
//! cell is emptied to `""`, and a record is then one line.

use memchr::memchr;

/// In rising order of preference on a tie: commas also occur in ordinary text and in numbers.
pub const SEPARATORS: [u8; 4] = *b",|;\t";
const RECORDS: usize = 200;

/// The first records that are not blank. Unless the text is `whole`, one that may be cut short is left out.
pub fn without_quoted_text(text: &[u8], whole: bool) -> Vec<Vec<u8>> {
    let (mut records, mut record, mut at) = (Vec::new(), Vec::new(), 0);
    // Only spaces, or the `=` of `="007"`, since the last place where a cell may start.
    let mut may_open = true;
    while at < text.len() && records.len() < RECORDS {
        let byte = text[at];
        at += 1;
        match byte {
            b'"' if may_open => match quoted(&text[at..]) {
                Quoted::Closed { length } => {
                    record.extend(b"\"\"");
                    at += length;
                }
                Quoted::Open if !whole => return records,
                Quoted::Open | Quoted::Literal => record.push(byte),
            },
            b'\r' | b'\n' if record.trim_ascii().is_empty() => record.clear(),
            b'\r' | b'\n' => records.push(std::mem::take(&mut record)),
            _ => record.push(byte),
        }
        may_open = is_boundary(byte) || may_open && matches!(byte, b' ' | b'=');
    }
    if whole && !record.trim_ascii().is_empty() {
        records.push(record);
    }
    records
}

enum Quoted {
    Closed { length: usize },
    Open,
    Literal,
}

/// Follows what comes after an opening mark.
fn quoted(text: &[u8]) -> Quoted {
    let mut at = 0;
    while let Some(mark) = memchr(b'"', &text[at..]) {
        at += mark + 1;
        match text[at..].iter().find(|&&byte| byte != b' ') {
            _ if text.get(at) == Some(&b'"') => at += 1,
            Some(&next) if !is_boundary(next) && text[..at].ends_with(b"\\\"") => {}
            Some(&next) if !is_boundary(next) => return Quoted::Literal,
            _ => return Quoted::Closed { length: at },
        }
    }
    Quoted::Open
}

fn is_boundary(byte: u8) -> bool {
    SEPARATORS.contains(&byte) || matches!(byte, b'\r' | b'\n')
}
