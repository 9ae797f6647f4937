//! Keeps secrets out of what is printed.

use std::sync::LazyLock;

use regex::Regex;

/// Removes SAS signatures, keys, tokens and passwords from an error's text.
pub fn redact(text: &str) -> String {
    static SECRET: LazyLock<Regex> = LazyLock::new(|| {
        let named = r"\b(?:sig|accountkey|password|client_secret|client_assertion)=|\bbearer |\bsharedkey [^\s:]+:";
        Regex::new(&format!(r#"(?i)({named}|"access_?token"\s*:\s*")[^&;\s"'<)]+|(://[^\s/:@]*:)[^\s/]+(@)"#))
            .expect("a valid pattern")
    });
    SECRET.replace_all(text, "${1}${2}REDACTED${3}").into_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_kind_of_secret_is_removed_and_the_rest_is_kept() {
        for text in [
            "for url (https://a.queue.core.windows.net/q?sv=1&sig=s3cret&sp=r)",
            "AccountName=a;AccountKey=s3cret;EndpointSuffix=x",
            "authorization: Bearer s3cret was refused",
            "authorization: SharedKey account:s3cret",
            r#"{"access_token": "s3cret", "expires_in": 1}"#,
            "postgres://me:s3cret@db:5432/jobs",
            "postgres://db/jobs?password=s3cret&sslmode=require",
        ] {
            assert_eq!(super::redact(text), text.replace("s3cret", "REDACTED"));
        }
    }
}
