//! Searching what a list's row shows: a job's kind, its params and its error, and its id by the start.
//!
//! A row shows `{"sleep_ms":500}` as `sleep_ms: 500`, a file's name without its key, and no upload's path at all.

use crate::db::Sql;

/// A shorter start would find ids by chance, as `Feb` and `104` do.
const ID_START: usize = 6;

/// All that a match could be in. One test of it rules out nearly every job.
const STORED: &str = "id || '\n' || kind || '\n' || params || '\n' || COALESCE(error, '')";

/// A replacement of the empty text changes nothing, so a file that ReportQ did not store keeps its path.
const SHOWN: &str = "kind || '\n' || COALESCE(error, '') || '\n' || replace(
    replace(params, '\"file_name\":', ''),
    CASE WHEN substr(input, 1, 9) = '_reportq/' THEN '\"input\":\"' || input || '\"' ELSE '' END, '')";

/// Narrows `query` to the jobs that `text` finds, in any case.
pub fn narrow(query: Sql, text: &str) -> Sql {
    let words = spellings(text);
    let id_end = if text.len() < ID_START { "$" } else { "" };
    query
        .push(&format!(" AND ({STORED}) {{matches}} ?"), format!("(?i){words}"))
        .push(" AND (id {matches} ?", format!("(?i)^{}{id_end}", regex::escape(text)))
        .push(&format!(" OR ({SHOWN}) {{matches}} ?)"), format!("(?i){words}"))
}

/// A pattern for `text` as it is, and as JSON spells it: with escapes, with quotes around names, and without spaces.
fn spellings(text: &str) -> String {
    let json = serde_json::Value::from(text).to_string();
    let pattern = |text| regex::escape(text).replace(": ", ": ?").replace(':', "\"?:").replace(", ", ", ?\"?");
    format!("(?:{}|{})", pattern(text), pattern(&json[1..json.len() - 1]))
}
