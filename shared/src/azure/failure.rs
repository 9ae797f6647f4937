//! Why a storage request failed, and what to change. Logs, start-up errors and `reportq doctor` all use these words.

use std::{error::Error, time::Duration};

use http::{HeaderMap, Method, Uri, response::Parts};
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use url::Url;

use super::{credential::Credential, link::API_VERSION};
use crate::redact::redact;

/// Azure refuses a request that is signed with the key and dated further from its own clock than this.
const MOST_SKEW: Duration = Duration::from_secs(15 * 60);

/// Its text holds no secret.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{text}")]
pub struct Failure {
    pub cause: Cause,
    text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// The same request may work later.
    Outage,
    /// The credential or a setting is wrong, so no request will work.
    Refused,
    /// The credential is good, but not for this operation.
    Denied,
    /// The service makes no sense of the request.
    Invalid,
    /// The service understood the request, and refuses a number in it.
    OutOfRange,
    /// There is no such queue or container.
    NotCreated,
    Exists,
    /// There is no such blob, or no such message with this receipt.
    Gone,
    TooLarge,
}

impl Failure {
    pub(super) fn new(cause: Cause, text: impl AsRef<str>) -> Self {
        Self { cause, text: redact(text.as_ref()) }
    }

    /// The failure that a library wrapped in `error`. An error of the library's own counts as an outage.
    pub fn within(error: &(dyn Error + 'static)) -> Self {
        let found = causes(error).find_map(|cause| cause.downcast_ref::<Self>());
        found.cloned().unwrap_or_else(|| Self::new(Cause::Outage, brief(&error.to_string())))
    }
}

impl From<http::Error> for Failure {
    fn from(error: http::Error) -> Self {
        Self::within(&error)
    }
}

/// `error` and what led to it. The two wrappers here leave what they wrap out of the usual chain.
pub(super) fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| {
        let sdk = error.downcast_ref().and_then(azure_core::Error::get_ref);
        let wrapped = sdk.or_else(|| error.downcast_ref().and_then(std::io::Error::get_ref));
        wrapped.map(|wrapped| wrapped as _).or_else(|| error.source())
    })
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Service {
    Queue,
    Blob,
}

/// A request, as it was before it was signed.
pub(super) struct Asked<'a> {
    pub service: Service,
    pub url: &'a Url,
    pub credential: &'a Credential,
    pub method: Method,
    pub uri: Uri,
}

/// An operation, the SAS permission and resource type that it needs, and its least role.
struct Need(&'static str, char, char, &'static str);

impl Asked<'_> {
    pub fn unanswered(&self, error: &(dyn Error + 'static)) -> Failure {
        let (url, why) = (self.url, causes(error).last().unwrap_or(error));
        let fix = "check the endpoint's address, the network, and that the service or emulator is running";
        Failure::new(Cause::Outage, format!("{url} is unreachable ({why}); {fix}"))
    }

    pub fn refused(&self, head: &Parts, body: &str) -> Failure {
        let code = head.headers.get("x-ms-error-code").and_then(|code| code.to_str().ok());
        let (status, code) = (head.status.as_u16(), code.or_else(|| element(body, "Code")).unwrap_or("with no code"));
        let reads_a_blob = self.service == Service::Blob && self.method == Method::GET && self.uri.query().is_none();
        let (cause, why) = match (status, code) {
            (_, "QueueNotFound" | "ContainerNotFound") => (Cause::NotCreated, "it does not exist; create it".into()),
            (_, "QueueAlreadyExists" | "ContainerAlreadyExists") => (Cause::Exists, "it exists".into()),
            (_, "MessageNotFound" | "PopReceiptMismatch" | "BlobNotFound") => (Cause::Gone, "it is gone".into()),
            (413, _) | (_, "MessageTooLarge") => (Cause::TooLarge, "it is too large".into()),
            // Trying again would never help, so this must end the job and not pause the worker.
            (414, _) | (_, "InvalidUri" | "OutOfRangeInput" | "InvalidResourceName" | "BlobArchived")
                if reads_a_blob =>
            {
                (
                    Cause::Gone,
                    "no blob that can be read has that name; check the account's and container's names".into(),
                )
            }
            (400, "InvalidHeaderValue") if body.to_lowercase().contains("version") => (
                Cause::Refused,
                format!(
                    "the emulator refuses API version {API_VERSION}; \
                     upgrade to Azurite 3.35 or later, or start it with --skipApiVersionCheck"
                ),
            ),
            (400, "OutOfRangeQueryParameterValue") => (Cause::OutOfRange, said(body)),
            (401 | 403, _) => self.not_let_in(code, &head.headers, body),
            (400 | 404, _) => (Cause::Invalid, format!("{}; check the endpoint and the account's name", said(body))),
            _ => (Cause::Outage, said(body)),
        };
        Failure::new(cause, format!("cannot {} at {}: {why} ({status} {code})", self.need().0, self.url))
    }

    fn not_let_in(&self, code: &str, headers: &HeaderMap, body: &str) -> (Cause, String) {
        let firewall = "or the account's firewall does not admit this machine";
        let lacks_a_right = code.ends_with("Mismatch") || code == "InsufficientAccountPermissions";
        match self.credential {
            _ if code == "AccountIsDisabled" => (Cause::Refused, "the storage account is disabled; enable it".into()),
            _ if code == "KeyBasedAuthenticationNotPermitted" => {
                (Cause::Refused, "the account allows neither keys nor a SAS made from one; use Entra ID".into())
            }
            Credential::Sas(_) => self.sas_fault(code, headers).unwrap_or_else(|| {
                let why =
                    "the SAS's signature is wrong; copy all of it again, or make a new one if the key has changed";
                (Cause::Refused, format!("{why} ({firewall})"))
            }),
            Credential::Entra(entra) if lacks_a_right => {
                let fix = format!("assign it the role Storage {}, which can take minutes to apply", self.need().3);
                (Cause::Denied, format!("{} lacks the permission; {fix}", entra.source))
            }
            Credential::Entra(entra) => {
                let why = "was refused; check that it belongs to the storage account's tenant";
                (Cause::Refused, format!("the token for {} {why} ({firewall})", entra.source))
            }
            Credential::Key { .. } if lacks_a_right => (Cause::Denied, format!("permission denied: {}", said(body))),
            Credential::Key { .. } => {
                let too_old = || body.contains("date header").then(|| skew_advice("over 15 minutes off"));
                let wrong = || format!("the account key is wrong; copy AccountName and AccountKey again ({firewall})");
                (Cause::Refused, skew(headers).or_else(too_old).unwrap_or_else(wrong))
            }
        }
    }

    /// A SAS spells out its own limits, which tell more than the service's answer does.
    fn sas_fault(&self, code: &str, headers: &HeaderMap) -> Option<(Cause, String)> {
        let field = |name| self.credential.sas_field(name);
        let lacks = |name, letter| field(name).is_some_and(|letters| !letters.contains(letter));
        let now = server_time(headers).unwrap_or_else(Timestamp::now);
        let Need(_, permission, resource, _) = self.need();
        Some(if let Some(end) = field("se").and_then(moment).filter(|end| *end <= now) {
            (Cause::Refused, format!("the SAS expired at {end}; make a new one"))
        } else if let Some(start) = field("st").and_then(moment).filter(|start| *start > now) {
            (Cause::Refused, format!("the SAS is not yet valid: it starts at {start}; make one with no start time"))
        } else if self.service == Service::Blob && lacks("ss", 'b') {
            let fix = "add b to its services (ss), or set REPORTQ_FILES to a folder or a container's URL";
            (Cause::Refused, format!("the SAS does not cover Blob Storage; {fix}"))
        } else if self.service == Service::Queue && lacks("ss", 'q') {
            (Cause::Refused, "the SAS does not cover Queue Storage; add q to its services (ss)".into())
        } else if code == "AuthorizationProtocolMismatch" {
            (Cause::Refused, "the SAS allows only HTTPS (spr); use an https:// endpoint".into())
        } else if code == "AuthorizationSourceIPMismatch" {
            (Cause::Refused, "the SAS does not allow this machine's address; widen its range (sip)".into())
        } else if code == "AuthenticationFailed" && field("ss").is_some() {
            return None;
        } else if lacks("srt", resource) {
            (Cause::Denied, format!("the SAS lacks a resource type; make one with {resource} in srt"))
        } else if code == "AuthorizationResourceTypeMismatch" {
            (Cause::Denied, "the SAS lacks a resource type; make one with c and o in srt".into())
        } else if lacks("sp", permission) || code == "AuthorizationPermissionMismatch" {
            (Cause::Denied, format!("the SAS lacks a permission; make one with {permission} in sp"))
        } else if self.service == Service::Queue && field("ss").is_none() {
            let fix = "ReportQ uses two, so make an account SAS with ss=q";
            (Cause::Refused, format!("the SAS is for a single queue, or its signature is wrong; {fix}"))
        } else {
            return None;
        })
    }

    fn need(&self) -> Need {
        let asks = |part| self.uri.query().is_some_and(|query| query.split('&').any(|pair| pair == part));
        let home = self.uri.path() == self.url.path();
        match (self.service, self.method.as_str()) {
            (Service::Queue, "GET") if asks("comp=list") => Need("list queues", 'l', 's', "Queue Data Reader"),
            (Service::Queue, "GET") if asks("comp=metadata") => Need("read the depth", 'r', 'c', "Queue Data Reader"),
            (Service::Queue, "GET") if asks("peekonly=true") => Need("peek", 'r', 'o', "Queue Data Reader"),
            (Service::Queue, "GET") => Need("receive messages", 'p', 'o', "Queue Data Message Processor"),
            (Service::Queue, "DELETE") => Need("delete a message", 'p', 'o', "Queue Data Message Processor"),
            (Service::Queue, "POST") => Need("add a message", 'a', 'o', "Queue Data Message Sender"),
            (Service::Queue, _) if home => Need("create the queue", 'c', 'c', "Queue Data Contributor"),
            (Service::Queue, _) => Need("update a message", 'u', 'o', "Queue Data Contributor"),
            (Service::Blob, "GET") if home => Need("list files", 'l', 'c', "Blob Data Contributor"),
            (Service::Blob, _) if home => Need("create the container", 'c', 'c', "Blob Data Contributor"),
            (Service::Blob, "PUT") => Need("write a file", 'w', 'o', "Blob Data Contributor"),
            (Service::Blob, "DELETE") => Need("delete a file", 'd', 'o', "Blob Data Contributor"),
            (Service::Blob, _) => Need("read a file", 'r', 'o', "Blob Data Contributor"),
        }
    }
}

/// What to say when an answer's date shows that this machine's clock is too far off.
pub(super) fn skew(headers: &HeaderMap) -> Option<String> {
    let ahead = Timestamp::now().duration_since(server_time(headers)?);
    let (minutes, way) = (ahead.as_mins().abs(), if ahead.is_positive() { "ahead of" } else { "behind" });
    (ahead.unsigned_abs() >= MOST_SKEW).then(|| skew_advice(&format!("{minutes} minutes {way}")))
}

fn skew_advice(how: &str) -> String {
    format!("this machine's clock is skewed, {how} the service's; turn on time synchronisation (NTP)")
}

fn server_time(headers: &HeaderMap) -> Option<Timestamp> {
    jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(headers.get("date")?).ok()
}

/// A SAS gives its times in UTC, and may leave out the time of day.
fn moment(text: &str) -> Option<Timestamp> {
    text.parse().ok().or_else(|| TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok())
}

fn element<'a>(xml: &'a str, name: &str) -> Option<&'a str> {
    Some(xml.split_once(&format!("<{name}>"))?.1.split_once('<')?.0)
}

fn said(body: &str) -> String {
    brief(element(body, "Message").unwrap_or("the service gave no reason"))
}

/// The first line only: after it come request ids, or a whole answer with users' messages in it.
fn brief(text: &str) -> String {
    text.lines().next().unwrap_or_default().trim_end_matches('.').chars().take(300).collect()
}
