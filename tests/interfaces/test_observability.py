"""Logs, traces and metrics."""

import json
import logging
import threading
from collections import Counter, defaultdict
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from research.cli.log_view import Reader, show_logs
from research.logs import Logs, log_file
from research.telemetry import Telemetry
from tests.conftest import ask
from tests.samples import BRIDGE_FACT, BRIDGE_QUESTION
from tests.stand_in import Raw, act, answer

KEY = "sk-a-private-key"
PRIVATE = (KEY, "Karsel", "traffic")


class Collector(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received[self.path] += self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def collector():
    with ThreadingHTTPServer(("127.0.0.1", 0), Collector) as server:
        server.received = defaultdict(bytes)  # joined protobuf messages read as one
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def ask_twice(assistant, web):
    """The second fails, with a reply that quotes the key and the question."""
    refusal = Raw({"error": {"message": f"{KEY} may not ask {BRIDGE_QUESTION}"}}, 400)
    web.replies = [act("search_web", query=BRIDGE_QUESTION), answer(f"{BRIDGE_FACT} [1]."), refusal]
    return ask(assistant, BRIDGE_QUESTION), ask(assistant, BRIDGE_QUESTION)


def labels(item):
    return {pair.key: pair.value.string_value for pair in item.attributes}


def test_each_run_is_one_trace_and_is_counted(open_assistant, web, collector):
    assistant = open_assistant(openai_api_key=KEY)
    telemetry = Telemetry(f"http://127.0.0.1:{collector.server_port}/")
    try:
        answered, failed = ask_twice(assistant, web)
    finally:
        telemetry.stop()
    assert not [word for word in PRIVATE for body in collector.received.values() if word.encode() in body]

    batches = ExportTraceServiceRequest.FromString(collector.received["/v1/traces"]).resource_spans
    spans = {span.span_id: span for batch in batches for scope in batch.scope_spans for span in scope.spans}
    traces = {(span.trace_id, labels(span)["research.run_id"]) for span in spans.values()}
    assert sorted(run for _, run in traces) == sorted([answered.id, failed.id])
    first = [span for span in spans.values() if labels(span)["research.run_id"] == answered.id]
    assert Counter((spans[span.parent_span_id].name, span.name) for span in first if span.parent_span_id) == {
        ("run", "agent"): 1,
        ("agent", "agent step"): 2,
        ("agent step", "model openai:scripted"): 2,
        ("agent", "tool search_web"): 1,
    }
    assert {span.name for span in spans.values() if span.status.code} == {"run", "model openai:scripted"}

    batch = ExportMetricsServiceRequest.FromString(collector.received["/v1/metrics"]).resource_metrics[-1]
    metrics = {metric.name: metric for metric in batch.scope_metrics[0].metrics}
    runs, tokens = (metrics[f"research.{name}"].sum.data_points for name in ("runs", "tokens"))
    assert {labels(point)["status"]: point.as_int for point in runs} == {"answered": 1, "failed": 1}
    assert sum(point.as_int for point in tokens) == answered.usage.tokens > 0
    assert sum(point.count for point in metrics["research.model.duration"].histogram.data_points) == 3


def test_logs_name_the_run_and_hold_no_key_or_question(open_assistant, web, capsys):
    assistant = open_assistant(openai_api_key=KEY)
    answered, _ = ask_twice(assistant, web)
    try:
        int(BRIDGE_QUESTION)
    except ValueError:
        logging.getLogger("research.test").exception("It failed with %s", KEY)
    file = log_file(assistant.settings.research_data_dir)
    assert not [word for word in PRIVATE if word in file.read_text()]
    capsys.readouterr()

    show_logs(file, 50, answered.id[:8], as_json=True, follow=False)
    messages = [json.loads(line)["message"] for line in capsys.readouterr().out.splitlines()]
    assert messages == ["Run started", "Model call", "Tool call", "Model call", "Run ended"]
    show_logs(file, 2, "", as_json=False, follow=False)
    ended, fault, *traceback = capsys.readouterr().out.splitlines()
    assert ("Run ended  status=failed" in ended, "[secret]" in fault, traceback[-1]) == (True, True, "ValueError")


def test_an_answer_that_the_database_refuses_stays_out_of_the_log(assistant, web):
    with assistant.installation.database.writing() as connection:
        connection.exec_driver_sql("CREATE TRIGGER refuse BEFORE UPDATE ON runs BEGIN SELECT RAISE(ABORT, 'no'); END")
    web.replies = [answer("Hello, Karsel!")]
    assert "not saved yet" in ask(assistant, "Hello, Karsel").notices[-1]
    assistant.installation.close()
    logged = log_file(assistant.settings.research_data_dir).read_text()
    assert ("could not be stored" in logged, "Karsel" in logged) == (True, False)


def test_following_the_log_misses_and_repeats_nothing_as_it_rotates(tmp_path, monkeypatch):
    monkeypatch.setattr("research.logs.MAX_BYTES", 400)
    reader, seen = Reader(log_file(tmp_path)), []
    with closing(Logs(tmp_path)):
        for number in range(42):
            logging.getLogger("research.test").info("%d", number)
            if number % 7 == 6:
                seen += [int(json.loads(line)["message"]) for line in reader.new_lines()]
    assert seen == list(range(42))
