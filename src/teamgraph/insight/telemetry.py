"""Sends runs to OpenTelemetry, through OpenInference's instrumentation of LangChain."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from teamgraph.errors import UsageError
from teamgraph.redaction import known_keys, redacted

try:
    from openinference.instrumentation.langchain import LangChainInstrumentor
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter, SpanExportResult
    from opentelemetry.trace import Status
except ImportError:
    raise UsageError('Exporting traces needs the "otel" extra. In teamgraph\'s folder: pip install ".[otel]"') from None

# A list of what may leave, since the instrumentation's own switches let errors and approval requests through.
_WITHOUT_TEXT = (
    "openinference.span.kind",
    "llm.token_count.",
    "llm.model_name",
    "llm.provider",
    "llm.system",
    "tool.name",
    "session.id",
)


@contextmanager
def export_traces(exporter: SpanExporter | None = None, *, prompts: bool = False) -> Iterator[None]:
    """Inside this block, all LangChain work in the process becomes spans. Text is left out, unless `prompts`.

    With no `exporter`, spans go by OTLP over HTTP to where the standard OTEL_* variables say.
    """
    instrumentor = LangChainInstrumentor()
    if instrumentor.is_instrumented_by_opentelemetry:
        raise UsageError("LangChain's work is already being exported in this process.")
    exporter = exporter or OTLPSpanExporter()
    provider = TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(_Censor(exporter, prompts)))
    instrumentor.instrument(tracer_provider=provider)
    try:
        yield
    finally:
        instrumentor.uninstrument()
        provider.shutdown()


class _Censor(SpanExporter):
    def __init__(self, exporter: SpanExporter, prompts: bool) -> None:
        self._exporter, self._prompts = exporter, prompts

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        keys = known_keys()
        return self._exporter.export([self._cleaned(span, keys) for span in spans])

    def shutdown(self) -> None:
        self._exporter.shutdown()

    def _cleaned(self, span: ReadableSpan, keys: list[str]) -> ReadableSpan:
        attributes = {
            name: redacted(value, keys) if isinstance(value, str) else value
            for name, value in (span.attributes or {}).items()
            if self._prompts or name.startswith(_WITHOUT_TEXT)
        }
        error = self._prompts and span.status.description
        return ReadableSpan(
            name=span.name,
            context=span.context,
            parent=span.parent,
            resource=span.resource,
            attributes=attributes,
            kind=span.kind,
            status=Status(span.status.status_code, redacted(error, keys) if error else None),
            start_time=span.start_time,
            end_time=span.end_time,
            instrumentation_scope=span.instrumentation_scope,
        )
