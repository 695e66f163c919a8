"""`action-shell trace`, read back with the OpenTelemetry project's own protobuf classes."""

import base64
import json
import shutil
import subprocess
import time

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.trace.v1.trace_pb2 import Status, TracesData

from action_shell import Shell
from support import CHECKOUT, UNITTEST, python


def ids_as_base64(item):
    """OTLP spells ids in hex, where a generic protobuf parser expects base64."""
    for key in {"traceId", "spanId", "parentSpanId"} & item.keys():
        item[key] = base64.b64encode(bytes.fromhex(item[key])).decode()
    return item


def export(binary, tmp_path, session, *options):
    out = tmp_path / "trace.jsonl"
    subprocess.run([binary, "trace", session, "--out", out, *options], check=True, capture_output=True)
    lines = out.read_text().splitlines()
    batches = [ParseDict(json.loads(line, object_hook=ids_as_base64), TracesData()) for line in lines]
    return lines, [span for batch in batches for span in batch.resource_spans[0].scope_spans[0].spans]


def attributes(span):
    return {it.key: getattr(it.value, it.value.WhichOneof("value")) for it in span.attributes}


def test_each_call_is_a_span_of_one_trace_without_content(binary, tmp_path, workspace):
    began = time.time_ns()
    with Shell(workspace, test=UNITTEST, session="s") as shell:
        shell.call("read", {"path": "calc.py"})
        shell.call("read", {"path": "../calc.py"})
        shell.call("calc_made_up", {})
        shell.call("test", {})
    lines, (root, *spans) = export(binary, tmp_path, "s")
    read, escape, unknown, test = spans[-4:]

    assert [span.name for span in spans[-4:]] == [f"execute_tool {it}" for it in ["read", "read", "unknown", "test"]]
    assert {(span.trace_id, span.parent_span_id) for span in spans} == {(root.trace_id, root.span_id)}
    assert (len(root.trace_id), len({span.span_id for span in [root, *spans]})) == (16, len(spans) + 1)
    assert began - 10**6 <= root.start_time_unix_nano <= test.start_time_unix_nano < test.end_time_unix_nano
    assert test.end_time_unix_nano <= root.end_time_unix_nano <= time.time_ns()
    assert [span.status.code == Status.STATUS_CODE_ERROR for span in (read, escape, unknown, test)] == [0, 1, 1, 0]
    assert attributes(escape)["error.type"] == "path_escape"
    assert (attributes(test)["action_shell.status"], attributes(test)["action_shell.tests.failed"]) == ("failed", 1)
    assert "calc" not in "".join(lines)
    assert export(binary, tmp_path, "s")[0] == lines


def test_content_is_opt_in_and_lines_stay_short(binary, tmp_path, workspace):
    for number in range(80):
        (workspace / f"{number}.txt").write_text("some words\n" * 1400)
    with Shell(workspace, test=python("pass"), session="s", limit=100) as shell:
        for number in range(80):
            shell.call("read", {"path": f"{number}.txt"})
    lines, spans = export(binary, tmp_path, "s", "--content")
    last = attributes(spans[-1])
    assert json.loads(last["gen_ai.tool.call.arguments"]) == {"path": "79.txt"}
    assert last["gen_ai.tool.call.result"].startswith("some words\n")
    assert sum(span.name == "execute_tool read" for span in spans) == 80
    assert len(lines) > 1
    assert max(map(len, lines)) < 2**20


def test_a_session_in_the_first_format_exports(binary, tmp_path):
    fixture = CHECKOUT / "tests/shell/format-1"
    shutil.copytree(fixture, tmp_path / "state/action-shell/sessions/old")
    records = map(json.loads, (fixture / "journal.jsonl").read_text().splitlines())
    _, spans = export(binary, tmp_path, "old")
    assert len(spans) == 1 + sum("entry" in record for record in records)
    assert "execute_tool patch" in [span.name for span in spans]
