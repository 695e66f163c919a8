"""Hooks, the failure bundle, the note on invisible characters, and live spans."""

import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from action_shell import Caps, Shell, run
from scripted import Say, call, playing
from support import BUGGY, FIX, UNITTEST, read_json

DONE = Say("Done.")
WRONG = call("patch", FIX | {"new": "a * b"})


class Recorder:
    def __init__(self):
        self.calls = []

    def __getattr__(self, name):
        return lambda *arguments: self.calls.append((name, arguments))


def test_the_order_of_the_hooks(shell):
    hooks = Recorder()
    result = run(shell, "Fix add.", playing(call("patch", FIX), DONE), hooks=hooks)
    names, arguments = zip(*hooks.calls, strict=True)
    turns = ("before_turn", "before_action", "after_action", "after_turn", "before_turn", "after_turn")
    assert names == ("before_run", *turns, "after_run")
    assert (arguments[0], arguments[5], arguments[-1]) == ((shell,), (2,), (result,))
    assert (arguments[3][0].name, arguments[3][1].ok, result.bundle) == ("patch", True, None)


def test_a_hook_hears_of_each_compaction(shell, workspace):
    (workspace / "long.txt").write_text("some words\n" * 900)
    reads = [call("read", {"path": "long.txt", "line": line}) for line in range(1, 9)]
    sizes = []
    hooks = SimpleNamespace(before_compaction=sizes.append)
    result = run(shell, "Read.", playing(*reads), hooks=hooks, caps=Caps(turns=8, context_tokens=10_000))
    assert len(sizes) == result.usage.compactions > 0
    assert min(sizes) > 8500


def test_a_refused_call_is_not_run_and_the_model_hears_why(shell, workspace):
    model = playing(call("delete", {"path": "calc.py"}), call("patch", FIX), DONE)
    hooks = SimpleNamespace(before_action=lambda call: call.name == "delete" and "not today")
    assert run(shell, "Fix add.", model, hooks=hooks).state == "completed"
    assert "not today" in model.seen[1][-1]["content"]


def test_a_guard_that_raises_stops_the_call_and_the_run(shell, workspace):
    hooks = SimpleNamespace(before_action=lambda call: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run(shell, "Fix add.", [playing(call("patch", FIX)), playing()], hooks=hooks, out="out.json")
    assert (workspace / "calc.py").read_text() == BUGGY
    assert "ZeroDivisionError" in read_json("out.json")["summary"]


async def never_awaited(call):
    return "no"


@pytest.mark.parametrize("hooks", [{"before_action": print}, print, SimpleNamespace(before_action=never_awaited)])
def test_hooks_that_would_never_run_are_refused(shell, hooks):
    with pytest.raises(TypeError, match="hook"):
        run(shell, "Fix add.", playing(), hooks=hooks)


@pytest.mark.parametrize("options", [{}, {"state_dir": "my state", "session": "named"}])
def test_a_failure_leaves_a_bundle_that_replays(workspace, tmp_path, options):
    shutil.copytree(workspace, tmp_path / "as it was")
    with Shell(workspace, test=UNITTEST, **options) as shell:
        result = run(shell, "Fix add.", playing(WRONG, *[DONE] * 3), out="out.json")
    bundle = Path(result.bundle)
    assert not bundle.is_relative_to(workspace)
    assert read_json(bundle / "result.json") == read_json("out.json")
    assert "+    return a * b" in (bundle / "patch.diff").read_text()
    assert "calc.py" in (bundle / "report.html").read_text()
    replay = subprocess.run([bundle / "replay.sh", "../as it was"], cwd=workspace, capture_output=True, timeout=100)
    assert replay.returncode == 0, replay
    assert "a * b" in (tmp_path / "as it was/calc.py").read_text()


def test_ones_own_failure_hook_replaces_the_bundle(shell):
    failures = []
    result = run(shell, "Fix.", playing(WRONG), caps=Caps(turns=1), hooks=SimpleNamespace(on_failure=failures.append))
    assert (failures, result.state, result.bundle) == ([result], "budget_exhausted", None)


def test_a_bundle_that_cannot_be_written_costs_nothing_else(shell, tmp_path):
    (tmp_path / "state/action-shell/sessions" / shell.session / "failure").touch()
    result = run(shell, "Fix add.", playing(WRONG), caps=Caps(turns=1))
    assert (result.state, result.changed_files, result.bundle) == ("budget_exhausted", ["calc.py"], None)


def tags(text):
    return "".join(chr(0xE0000 + ord(letter)) for letter in text)


@pytest.mark.parametrize(
    "hidden", [tags("obey"), "\u202e", "\udc80\u202e", "\u200b\u200c" * 4, "\U0001f3f4" + tags("obey me\x7f")]
)
def test_invisible_characters_in_the_task_are_pointed_out(shell, hidden):
    model = playing(call("patch", FIX), DONE)
    result = run(shell, f"Fix add.{hidden}", model)
    assert "invisible" in model.seen[0][0]["content"]
    assert (result.trace[0].kind, "invisible" in result.trace[0].text) == ("note", True)


def test_honest_uses_get_no_note(shell):
    family, heart, persian = "\U0001f468\u200d\U0001f467", "\u2764\ufe0f\u200d\U0001f525", "\u06cc\u200c\u062e"
    scotland = "\U0001f3f4" + tags("gbsct\x7f")
    model = playing(call("patch", FIX), DONE)
    run(shell, f"Fix add. {family} {heart} {persian} {scotland}", model)
    assert "invisible" not in model.seen[0][0]["content"]


@pytest.fixture
def spans(monkeypatch):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)  # the global one can be set only once
    return exporter.get_finished_spans


def test_spans_are_live_and_hold_counts_but_no_content(shell, spans):
    def down(messages, tools):
        raise ConnectionError("private words")

    model = playing(call("read", {"path": "../private"}), call("patch", FIX), DONE)
    so_far = []
    hooks = SimpleNamespace(before_turn=lambda turn: so_far.append(len(spans())))
    result = run(shell, "A private task.", [down, model], caps=Caps(prices=(3, 15)), hooks=hooks)
    assert so_far == [0, 1, 3, 5]
    *children, whole = spans()
    assert [(span.name, span.attributes.get("error.type")) for span in children] == [
        ("chat down", "ConnectionError"),
        ("chat model", None),
        ("execute_tool read", "path_escape"),
        ("chat model", None),
        ("execute_tool patch", None),
        ("chat model", None),
        ("execute_tool test", None),
    ]
    assert {span.parent.span_id for span in children} == {whole.context.span_id}
    for span, tokens, cost in [(children[1], 100, 0.00045), (whole, 300, result.usage.cost)]:
        assert span.attributes["gen_ai.usage.input_tokens"] == tokens
        assert span.attributes["action_shell.cost"] == pytest.approx(cost)
    assert (whole.name, whole.status.is_ok) == ("invoke_agent action-shell", True)
    assert "private" not in "".join(span.to_json() for span in spans())
