"""Exports the SDK's OpenTelemetry spans, where the standard variables name a collector."""

import logging
import os

from opentelemetry import trace

_ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")


def export_spans(service: str) -> None:
    """Send spans to the collector that the `OTEL_EXPORTER_OTLP_*` variables name, if any."""
    if not any(os.environ.get(variable) for variable in _ENDPOINTS):
        return
    try:  # these come with the `otel` extra
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter  # noqa: PLC0415
        from opentelemetry.sdk.trace import TracerProvider  # noqa: PLC0415
        from opentelemetry.sdk.trace.export import BatchSpanProcessor  # noqa: PLC0415
    except ImportError:
        logging.getLogger(__name__).warning("No spans are exported: install handrail-core[otel].")
        return
    os.environ.setdefault("OTEL_SERVICE_NAME", service)
    provider = TracerProvider()  # it sends what is left when the process exits
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
