//! What people drop by mistake, and what is named `.csv` or `.xls` and is neither.

use memchr::memmem;

use super::separator::divides;
use crate::Error;
use crate::value::Value;

const SIGNATURES: [(&[u8], &str); 12] = [
    (b"%PDF-", "a PDF"),
    (b"\x89PNG", "a picture"),
    (b"\xFF\xD8\xFF", "a picture"),
    (b"GIF87a", "a picture"),
    (b"GIF89a", "a picture"),
    (b"II*\0", "a picture"),
    (b"MM\0*", "a picture"),
    (b"\x1F\x8B", "a compressed archive"),
    (b"7z\xBC\xAF", "a compressed archive"),
    (b"SQLite format 3\0", "a database"),
    (b"PAR1\x15", "Parquet"),
    (b"{\\rtf", "a text document"),
];

/// Judges a file by its first 16 bytes.
pub fn refuse_by_signature(start: &[u8]) -> Result<(), Error> {
    let what = match start {
        [_, _, _, _, _, _, _, _, b'W', b'E', b'B', b'P', ..]
        | [0, 0, 0, _, b'f', b't', b'y', b'p', ..]
        | [b'B', b'M', _, _, _, _, 0, 0, 0, 0, ..] => Some("a picture or a video"),
        [9, 0 | 2 | 4 | 8, 4 | 6 | 8 | 16, 0, ..] => Some("in a format older than Excel 5"),
        _ => SIGNATURES.iter().find(|(signature, _)| start.starts_with(signature)).map(|&(_, what)| what),
    };
    what.map_or(Ok(()), |what| Err(Error::NotATable(what)))
}

/// Judges a file by its first text, and by the [records](super::records) of that.
pub fn refuse_by_text(start: &[u8], records: &[Vec<u8>]) -> Result<(), Error> {
    let start = start[..start.len().min(1 << 16)].to_ascii_lowercase();
    let opening: Vec<u8> = start.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).take(9).collect();
    let opens = |signs: &[&str]| signs.iter().any(|sign| opening.starts_with(sign.as_bytes()));
    let holds = |sign: &str| memmem::find(&start, sign.as_bytes()).is_some();
    let tags = records.iter().filter(|record| matches!(record.trim_ascii(), [b'<', .., b'>'])).count();
    let is_mime = |line: &[u8]| line.starts_with(b"mime-version:") || line.starts_with(b"content-type: multipart/");
    if is_binary(&start) {
        Err(Error::Binary)
    } else if start.split(|&byte| byte == b'\n').take_while(|line| is_mail_header(line)).any(is_mime) {
        Err(Error::WebPage("a web archive or an email"))
    } else if opens(&["<?xml", "<!", "<html", "<table", "<meta"])
        || (opens(&["<"]) || tags * 2 > records.len()) && (holds("</") || holds("/>"))
    {
        Err(Error::WebPage("a web page or XML"))
    } else if opens(&["{\"", "[{", "[["]) {
        Err(Error::NotATable("JSON"))
    } else {
        Ok(())
    }
}

/// Text may use a control character or two, as a separator for one. It does not use many, nor one everywhere.
fn is_binary(text: &[u8]) -> bool {
    let controls = text.iter().filter(|byte| matches!(byte, 0..=8 | 14..=26));
    let (count, kinds) = controls.fold((0, 0u32), |(count, kinds), byte| (count + 1, kinds | 1 << byte));
    count > 4 && count * if kinds.count_ones() > 4 { 100 } else { 16 } > text.len()
}

/// `Subject: …`, or the indented rest of such a line.
fn is_mail_header(line: &[u8]) -> bool {
    let name = line.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'-').count();
    matches!(line[name..], [b':', ..]) || matches!(line, [b' ' | b'\t' | b'\r', ..] | [])
}

/// Whether the records are mostly sentences, with no sign of columns and no heading that would make them one column.
pub fn is_prose(start: &[u8], records: &[Vec<u8>]) -> bool {
    let lines: Vec<_> = records.iter().map(|record| String::from_utf8_lossy(record.trim_ascii())).collect();
    let Some(first) = lines.first() else { return false };
    let count = |test: &dyn Fn(&str) -> bool| lines.iter().filter(|line| test(line)).count();
    let is_sentence = |line: &str| line.split_whitespace().count() > 4 || line.contains('。');
    // `1,250` in a sentence divides nothing.
    let has_cells = |line: &str| {
        let is_word = |word: &str| Value::of(word.trim_end_matches(['.', ',', ')']).as_bytes()).is_typed();
        line == "\"\"" || line.split(' ').any(|word| divides(word.as_bytes()) && !is_word(word)) || line.contains('|')
    };
    // `Name, Amount` over lines that go on alike.
    let marks = |line: &str| line.trim_end_matches(',').matches([',', ';']).count();
    let alike = |model: &str| marks(model) > 0 && count(&|line| marks(line) == marks(model)) * 4 >= lines.len() * 3;
    let is_spaced_table = lines.len() > 1 && lines.iter().take(5).any(|line| alike(line) && !line.ends_with('.'));
    let has_paragraphs = [&b"\n\n"[..], b"\n\r\n"].iter().any(|gap| memmem::find(start.trim_ascii(), gap).is_some());
    let is_name = !is_sentence(first) && !first.ends_with([',', ':', '.', '!']);
    let is_heading = (is_name || first.ends_with('?')) && !has_paragraphs;
    let sentence_bytes: usize = lines.iter().filter(|line| is_sentence(line)).map(|line| line.len()).sum();
    sentence_bytes * 2 > lines.iter().map(|line| line.len()).sum()
        && count(&|line| has_cells(line) || Value::of(line.as_bytes()).is_typed()) * 5 <= lines.len()
        && !is_spaced_table
        && !is_heading
}
