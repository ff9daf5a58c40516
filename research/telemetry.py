"""OpenTelemetry traces and metrics. They are made of names, counts and times, never of a prompt, a reply or a key."""

import logging
import time
from dataclasses import dataclass, field
from typing import Any

from llama_index_instrumentation import get_dispatcher
from llama_index_instrumentation.span import active_span_id
from llama_index_instrumentation.span_handlers import NullSpanHandler
from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import Span, StatusCode, Tracer, set_span_in_context
from pydantic import PrivateAttr

from research.logs import current_run

EXPORT_SECONDS = 3  # a collector that is down holds up a command's exit for twice this
BUCKETS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900, 1800)
# LlamaIndex's other spans are its own bookkeeping, or end before a streamed reply begins.
AGENT_SPANS = {"run": "agent", "run_agent_step": "agent step"}
WHOLE_REPLIES = ("replied", "truncated", "stopped")
Facts = dict[str, Any]


@dataclass
class Trace:
    root: Span
    own: dict[str, Span] = field(default_factory=dict)  # by LlamaIndex's span ids
    nearest: dict[str | None, Span] = field(default_factory=dict)  # for every id: its own span, or an ancestor's


class AgentSpans(NullSpanHandler):
    """It keeps a span only while its run lasts, and never looks at arguments or results."""

    _tracer: Tracer = PrivateAttr()
    _traces: dict[str | None, Trace] = PrivateAttr(default_factory=dict)

    def span_enter(self, id_: str, *_: Any, parent_id: str | None = None, **__: Any) -> None:
        if trace := self._traces.get(current_run.get()):
            span = trace.nearest.get(parent_id, trace.root)
            if name := AGENT_SPANS.get(id_.partition("-")[0].rpartition(".")[2]):
                span = trace.own[id_] = self._child(name, span)
            trace.nearest[id_] = span

    def span_exit(self, id_: str, *_: Any, **__: Any) -> None:
        if (trace := self._traces.get(current_run.get())) and (span := trace.own.pop(id_, None)):
            span.end()

    def span_drop(self, id_: str, *_: Any, **__: Any) -> None:
        self.span_exit(id_)

    def begin_run(self, facts: Facts) -> None:
        root = self._tracer.start_span("run", Context(), attributes=_attributes(facts))
        self._traces[current_run.get()] = Trace(root)

    def add_call(self, name: str, facts: Facts, failed: bool) -> None:
        """A call is logged as it ends, so its span is dated back."""
        if trace := self._traces.get(current_run.get()):
            started = time.time_ns() - int(facts["seconds"] * 1e9)
            _end(self._child(name, trace.nearest.get(active_span_id.get(), trace.root), started), facts, failed)

    def end_run(self, facts: Facts) -> None:
        if trace := self._traces.pop(current_run.get(), None):
            for span in list(trace.own.values()):
                span.end()
            _end(trace.root, facts, facts["status"] == "failed")

    def _child(self, name: str, parent: Span, started: int | None = None) -> Span:
        context = set_span_in_context(parent)
        return self._tracer.start_span(name, context, attributes=_attributes({}), start_time=started)


def _attributes(facts: Facts) -> Facts:
    return {f"research.{name}": value for name, value in (facts | {"run_id": current_run.get()}).items()}


def _end(span: Span, facts: Facts, failed: bool) -> None:
    span.set_attributes(_attributes(facts))
    if failed:
        span.set_status(StatusCode.ERROR)
    span.end()


class Telemetry(logging.Handler):
    """Exports over OTLP/HTTP until it is stopped. Runs and calls come from the log, and steps from LlamaIndex."""

    def __init__(self, endpoint: str) -> None:
        super().__init__()
        endpoint = endpoint.rstrip("/")
        resource = Resource.create({"service.name": "research-assistant"}).merge(OTELResourceDetector().detect())
        self._tracing = TracerProvider(resource=resource)
        span_exporter = OTLPSpanExporter(f"{endpoint}/v1/traces", timeout=EXPORT_SECONDS)
        self._tracing.add_span_processor(BatchSpanProcessor(span_exporter))
        reader = PeriodicExportingMetricReader(OTLPMetricExporter(f"{endpoint}/v1/metrics", timeout=EXPORT_SECONDS))
        self._metering = MeterProvider([reader], resource)
        meter = self._metering.get_meter("research")
        self._runs = meter.create_counter("research.runs", "{run}")
        self._tokens = meter.create_counter("research.tokens", "{token}")
        self._seconds = {
            kind: meter.create_histogram(f"research.{kind}.duration", "s", explicit_bucket_boundaries_advisory=BUCKETS)
            for kind in ("run", "model", "tool")
        }
        self._spans = AgentSpans()
        self._spans._tracer = self._tracing.get_tracer("research")
        get_dispatcher().add_span_handler(self._spans)
        logging.getLogger("research").addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        facts: Facts = getattr(record, "facts", {})
        match record.msg:
            case "Run started":
                self._spans.begin_run(facts)
            case "Model call":
                self._spans.add_call(f"model {facts['model']}", facts, facts["outcome"] not in WHOLE_REPLIES)
                self._time("model", facts, "model", "outcome")
                for kind in ("prompt", "output"):
                    self._tokens.add(facts[f"{kind}_tokens"], {"model": facts["model"], "kind": kind})
            case "Tool call":
                self._spans.add_call(f"tool {facts['tool']}", facts, facts["failed"])
                self._time("tool", facts, "tool", "failed")
            case "Run ended":
                self._spans.end_run(facts)
                self._runs.add(1, self._time("run", facts, "model", "status"))

    def stop(self) -> None:
        """Send what is left."""
        logging.getLogger("research").removeHandler(self)
        dispatcher = get_dispatcher()
        dispatcher.span_handlers = [handler for handler in dispatcher.span_handlers if handler is not self._spans]
        self._tracing.shutdown()
        self._metering.shutdown()

    def _time(self, kind: str, facts: Facts, *names: str) -> Facts:
        labels = {name: facts[name] for name in names}
        self._seconds[kind].record(facts["seconds"], labels)
        return labels
