//! Which failures are the same failure.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::digest;

/// Quoted text, a word that holds a digit, a path, or a name with an extension.
static PARTICULARS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""[^"]*"|“[^”]*”|[^ ]*([0-9]|[^ ][/\\][^ ]|[^ .]\.[A-Za-z]{2})[^ ]*"#).expect("a valid pattern")
});

/// An HTTP status that says what went wrong: a number from 400 to 599 after a word that announces one, or before its phrase.
static STATUS: LazyLock<Regex> = LazyLock::new(|| {
    let announced =
        r"(?i:\b(?:answered|returned|responded|replied|got|gave|with|status|code|http(?:/[0-9.]+)?|error))\W{1,3}";
    Regex::new(&format!(r"{announced}([45][0-9]{{2}})\b|\b([45][0-9]{{2}}) [A-Z][a-z]")).expect("a valid pattern")
});

/// A key that is equal for one kind's errors that differ only in ids, file names, and numbers other than a status.
pub fn cause_of(kind: &str, error: &str, params: &str) -> String {
    // A file's name may hold spaces, and only the job's params say where it ends.
    let params: Value = serde_json::from_str(params).unwrap_or_default();
    let names = ["input", "file_name"].into_iter().filter_map(|key| params[key].as_str());
    let error = names.filter(|name| name.contains(' ')).fold(error.to_owned(), |error, name| error.replace(name, "0"));
    let status = STATUS.captures(&error).and_then(|found| found.get(1).or(found.get(2))).map_or("", |it| it.as_str());
    // What follows the first sentence lists particulars, such as a file's columns.
    let general = PARTICULARS.replace_all(&error, "#");
    let first_sentence = general.split(". ").next().unwrap_or_default();
    digest(format!("{kind} {status} {first_sentence}"))[..16].to_owned()
}

#[cfg(test)]
mod tests {
    fn cause_of(error: &str, params: &str) -> String {
        super::cause_of("mail", error, params)
    }

    #[test]
    fn another_status_or_kind_is_another_cause() {
        for spelling in ["The server answered N.", "HTTP N from a.example", "It said N Refused", "status: N"] {
            let [a, b] = ["401", "404"].map(|status| cause_of(&spelling.replace('N', status), "{}"));
            assert_ne!(a, b, "{spelling}");
        }
        assert_eq!(cause_of("Row 401 is too long.", "{}"), cause_of("Row 404 is too long.", "{}"));
        assert_ne!(cause_of("It broke.", "{}"), super::cause_of("report", "It broke.", "{}"));
    }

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
