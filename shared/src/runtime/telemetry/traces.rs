//! One trace from the HTTP request, through the message, to each attempt.

use std::collections::HashMap;

use opentelemetry::{propagation::TextMapPropagator, trace::TracerProvider};
use opentelemetry_sdk::{Resource, propagation::TraceContextPropagator, trace::SdkTracerProvider};
use tracing::{Level, Span, Subscriber};
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::{Layer, filter::Targets, registry::LookupSpan};

const HEADER: &str = "traceparent";

/// Exports over OTLP/HTTP when the standard variables name an endpoint.
pub(super) fn provider(service: &'static str) -> anyhow::Result<Option<SdkTracerProvider>> {
    let variable = |name| std::env::var(name).unwrap_or_default();
    let no_endpoint =
        variable("OTEL_EXPORTER_OTLP_ENDPOINT").is_empty() && variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT").is_empty();
    if no_endpoint || variable("OTEL_SDK_DISABLED").eq_ignore_ascii_case("true") {
        return Ok(None);
    }
    let exporter = opentelemetry_otlp::SpanExporter::builder().with_http().build()?;
    let resource = Resource::builder();
    let resource =
        if variable("OTEL_SERVICE_NAME").is_empty() { resource.with_service_name(service) } else { resource };
    Ok(Some(SdkTracerProvider::builder().with_batch_exporter(exporter).with_resource(resource.build()).build()))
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
