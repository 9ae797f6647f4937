//! Azure Queue Storage and Blob Storage.

/// Removes secrets from an error's text.
pub fn redact(text: &str) -> String {
    static SIGNATURE: std::sync::LazyLock<regex::Regex> =
        std::sync::LazyLock::new(|| regex::Regex::new(r#"(?i)\bsig=[^&\s"')]+"#).expect("a valid pattern"));
    SIGNATURE.replace_all(text, "sig=REDACTED").into_owned()
}
