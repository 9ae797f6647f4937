//! The queue message: Base64 of UTF-8 JSON, as an Azure Functions queue trigger expects.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Time, job::is_name};

/// The message format that this release writes and runs.
pub const VERSION: u64 = 1;

/// The most JSON that fits Azure's 64 KiB once it is Base64.
pub const MAX_JSON: usize = 49_152;

/// The kind of a job whose message could not be read.
pub const UNDECODABLE: &str = "undecodable";

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Message {
    pub v: Option<u64>,
    pub id: Option<String>,
    pub kind: String,
    #[serde(default = "no_params")]
    pub params: Value,
    pub traceparent: Option<String>,
    /// The job does not start before this time.
    pub run_at: Option<Time>,
}

fn no_params() -> Value {
    json!({})
}

#[derive(Debug, thiserror::Error)]
#[error("the job's message would be {0} bytes of JSON, and the queue's limit is {MAX_JSON}; put large data in a file")]
pub struct TooLarge(pub usize);

/// The text that wakes a worker for a job.
pub fn encode(id: &str, kind: &str, params: &str, traceparent: Option<&str>) -> Result<String, TooLarge> {
    json(id, kind, params, traceparent).map(|json| BASE64_STANDARD.encode(json))
}

/// A job's message before it is Base64. `params` is JSON; the rest need no escaping.
pub fn json(id: &str, kind: &str, params: &str, traceparent: Option<&str>) -> Result<String, TooLarge> {
    let trace = traceparent.map(|parent| format!(r#","traceparent":"{parent}""#)).unwrap_or_default();
    let json = [r#"{"v":1,"id":""#, id, r#"","kind":""#, kind, r#"","params":"#, params, &trace, "}"].concat();
    if json.len() > MAX_JSON { Err(TooLarge(json.len())) } else { Ok(json) }
}

/// What a message's text holds, with its Base64 undone where it has any.
pub fn unwrap(text: &str) -> Result<String, String> {
    let text = trim(text);
    if text.starts_with('{') {
        return Ok(text.to_owned());
    }
    // The `base64` program wraps its output in lines.
    let bytes = BASE64_STANDARD.decode(text.split_ascii_whitespace().collect::<String>());
    let bytes = bytes.map_err(|_| "the text is neither Base64 nor JSON")?;
    let json = String::from_utf8(bytes).map_err(|_| "the Base64 does not hold UTF-8 text")?;
    Ok(trim(&json).to_owned())
}

fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

/// Reads a message, or says what was expected.
pub fn decode(text: &str) -> Result<Message, String> {
    unwrap(text).and_then(|json| parse(&json)).map_err(undecodable)
}

/// The same for a queue that an existing app fills, whose messages may have a `kind` and an `id` of their own.
///
/// There a message is ours only with `v`, or with a kind that `is_known`. Any other becomes `default_kind`'s params.
pub fn decode_or(text: &str, default_kind: &str, is_known: impl Fn(&str) -> bool) -> Result<Message, String> {
    let json = unwrap(text).map_err(undecodable)?;
    let ours = parse(&json).ok().filter(|message| message.v.is_some() || is_known(&message.kind));
    Ok(ours.unwrap_or_else(|| {
        // A Functions app may have been sent plain strings.
        let params = serde_json::from_str(&json).unwrap_or(Value::String(json));
        Message { v: None, id: None, kind: default_kind.to_owned(), params, traceparent: None, run_at: None }
    }))
}

fn undecodable(why: String) -> String {
    format!("The message cannot be decoded: {why}. Expected Base64 of a JSON object with kind and params.")
}

fn parse(json: &str) -> Result<Message, String> {
    if !json.starts_with('{') {
        return Err("it is not a JSON object".into());
    }
    let mut message: Message = serde_json::from_str(json).map_err(|error| error.to_string())?;
    for (field, value) in [("kind", Some(&message.kind)), ("id", message.id.as_ref())] {
        if value.is_some_and(|value| !is_name(value)) {
            return Err(format!("its {field} is not 1 to 64 of A-Z a-z 0-9 _ -"));
        }
    }
    message.traceparent = message.traceparent.filter(|parent| is_name(parent));
    Ok(message)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PROBE: &str = r#"{"kind":"probe","params":{"sleep_ms":5},"$AzureWebJobsParentId":"x"}"#;

    #[test]
    fn what_we_encode_decodes() {
        let message = decode(&encode("a-1", "probe", r#"{"n":"é"}"#, Some("00-ab-cd-01")).unwrap()).unwrap();
        let (id, traceparent) = (Some("a-1".into()), Some("00-ab-cd-01".into()));
        assert_eq!(
            message,
            Message {
                v: Some(VERSION),
                id,
                kind: "probe".into(),
                params: json!({"n": "é"}),
                traceparent,
                run_at: None
            }
        );
    }

    #[test]
    fn every_spelling_of_a_message_reads_alike() {
        let base64 = BASE64_STANDARD.encode(PROBE);
        let marked = BASE64_STANDARD.encode(format!("\u{feff}{PROBE}\r\n"));
        let wrapped = format!("{}\n{}\n", &base64[..76], &base64[76..]);
        for text in [PROBE, &format!("\u{feff} {PROBE}"), &base64, &marked, &wrapped] {
            assert_eq!(decode(text).unwrap().params, json!({"sleep_ms": 5}), "{text}");
        }
    }

    #[test]
    fn a_fraction_reaches_its_job_to_the_last_bit() {
        for number in (1..1000).map(|n| f64::from(n) / 7.3) {
            let text = encode("a", "probe", &json!({ "n": number }).to_string(), None).unwrap();
            assert_eq!(decode(&text).unwrap().params["n"], number);
        }
    }

    #[test]
    fn an_undecodable_message_says_why() {
        for (text, reason) in [
            ("hello, world", "neither Base64 nor JSON"),
            ("/w==", "UTF-8"),
            ("WzFd", "not a JSON object"),
            (r#"{"params":{}}"#, "missing field `kind`"),
            (r#"{"kind":"probe","id":"../x"}"#, "its id"),
        ] {
            assert!(decode(text).unwrap_err().contains(reason), "{text}");
        }
    }

    #[test]
    fn a_default_kind_takes_only_what_is_not_ours() {
        let decode = |text: &str| decode_or(text, "order", |kind| kind == "probe").unwrap();
        let order = decode(&BASE64_STANDARD.encode(r#"{"id":7}"#));
        assert_eq!((order.kind.as_str(), order.id, order.params), ("order", None, json!({"id": 7})));
        assert_eq!(decode(r#"{"kind":"refund","id":"a"}"#).params, json!({"kind": "refund", "id": "a"}));
        assert_eq!(decode(r#"{"v":1,"kind":"refund"}"#).kind, "refund");
        assert_eq!(decode(PROBE).kind, "probe");
    }

    #[test]
    fn the_size_limit_is_49152_bytes_before_base64() {
        let frame = unwrap(&encode("a", "b", r#""""#, None).unwrap()).unwrap().len();
        let of_size = |size: usize| encode("a", "b", &format!("\"{}\"", "x".repeat(size - frame)), None);
        assert_eq!(of_size(49_152).unwrap().len(), 65_536);
        assert_eq!(of_size(49_153).unwrap_err().0, 49_153);
    }
}
