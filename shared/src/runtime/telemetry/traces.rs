//! One trace from the HTTP request, through the message, to each attempt.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use opentelemetry::{propagation::TextMapPropagator, trace::TracerProvider};
use opentelemetry_sdk::{Resource, propagation::TraceContextPropagator, trace::SdkTracerProvider};
use tracing::{Level, Span, Subscriber};
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::{Layer, filter::Targets, registry::LookupSpan};

const HEADER: &str = "traceparent";

/// Exports over OTLP/HTTP when the standard variables name an endpoint. The library logs each export that fails.
pub(super) fn provider(service: &'static str) -> Result<Option<SdkTracerProvider>> {
    if !wanted()? {
        return Ok(None);
    }
    let exporter = opentelemetry_otlp::SpanExporter::builder().with_http().build()?;
    let resource = Resource::builder();
    let resource = if variable("OTEL_SERVICE_NAME").is_none() { resource.with_service_name(service) } else { resource };
    Ok(Some(SdkTracerProvider::builder().with_batch_exporter(exporter).with_resource(resource.build()).build()))
}

/// Fails if traces are wanted in a way that is not built in, which the library would ignore.
fn wanted() -> Result<bool> {
    let is = |name, value| variable(name).is_some_and(|given| given.eq_ignore_ascii_case(value));
    if is("OTEL_SDK_DISABLED", "true") || is("OTEL_TRACES_EXPORTER", "none") {
        return Ok(false);
    }
    if let Some(exporter) = variable("OTEL_TRACES_EXPORTER") {
        ensure!(exporter.eq_ignore_ascii_case("otlp"), "OTEL_TRACES_EXPORTER is {exporter}; set it to otlp or none");
    }
    let first_set = |names: [&'static str; 2]| names.into_iter().find_map(|name| Some((name, variable(name)?)));
    if first_set(["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT"]).is_none() {
        return Ok(false);
    }
    if let Some((name, protocol)) = first_set(["OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL"]) {
        ensure!(
            protocol.eq_ignore_ascii_case("http/protobuf"),
            "{name} is {protocol}, and ReportQ exports traces only as http/protobuf; set that, with a collector's HTTP \
             endpoint (usually port 4318), or set OTEL_TRACES_EXPORTER=none"
        );
    }
    Ok(true)
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub(super) fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(provider: &SdkTracerProvider) -> impl Layer<S> + use<S> {
    let ours = Targets::new().with_target("reportq", Level::DEBUG);
    tracing_opentelemetry::layer().with_tracer(provider.tracer("reportq")).with_filter(ours)
}

/// The current span as a W3C `traceparent`, when traces are being exported.
pub fn traceparent() -> Option<String> {
    let mut carrier = HashMap::new();
    TraceContextPropagator::new().inject_context(&Span::current().context(), &mut carrier);
    carrier.remove(HEADER)
}

/// Makes `span`, which has not been entered yet, a child of a W3C `traceparent`.
pub fn continue_trace(span: &Span, traceparent: Option<&str>) {
    if let Some(traceparent) = traceparent {
        let carrier = HashMap::from([(HEADER.to_owned(), traceparent.to_owned())]);
        _ = span.set_parent(TraceContextPropagator::new().extract(&carrier));
    }
}
