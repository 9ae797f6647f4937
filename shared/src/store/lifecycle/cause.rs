//! Which failures are the same failure.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::digest;

/// Quoted text, a word that holds a digit, a path, or a name with an extension.
static PARTICULARS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""[^"]*"|“[^”]*”|[^ ]*([0-9]|[^ ][/\\][^ ]|[^ .]\.[A-Za-z]{2})[^ ]*"#).expect("a valid pattern")
});

/// A key that is equal for errors that differ only in ids, numbers and file names.
pub fn cause_of(error: &str, params: &str) -> String {
    // A file's name may hold spaces, and only the job's params say where it ends.
    let params: Value = serde_json::from_str(params).unwrap_or_default();
    let names = ["input", "file_name"].into_iter().filter_map(|key| params[key].as_str());
    let error = names.filter(|name| name.contains(' ')).fold(error.to_owned(), |error, name| error.replace(name, "0"));
    // What follows the first sentence lists particulars, such as a file's columns.
    let first_sentence = PARTICULARS.replace_all(&error, "#").split(". ").next().map(str::to_owned);
    digest(first_sentence.unwrap_or_default())[..16].to_owned()
}

#[cfg(test)]
mod tests {
    use super::cause_of;

    #[test]
    fn ids_numbers_and_file_names_make_no_new_cause() {
        let cause = cause_of("Row 7 of a.csv is too long in job 0a1b.", "{}");
        assert_eq!(cause, cause_of("Row 1,204 of in/b is too long in job f9-77.", "{}"));
        assert_eq!(
            cause,
            cause_of("Row 9 of May sales.xlsx is too long in job 3.", r#"{"file_name":"May sales.xlsx"}"#)
        );
        assert_eq!(cause_of(r#"No column "A b". It has: x, y"#, "{}"), cause_of(r#"No column "C". It has: z"#, "{}"));
    }

    #[test]
    fn other_words_do() {
        assert_ne!(cause_of("a.csv is empty.", "{}"), cause_of("a.csv has no data rows.", "{}"));
    }
}
