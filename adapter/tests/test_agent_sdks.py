"""The loop through the real SDKs, against scripted servers on loopback."""

import json
import shlex
import signal
import subprocess

import pytest

from action_shell import Caps, run
from scripted import FORMATS, HANG, Say, call
from support import BUGGY, FIX, FIXED, UNITTEST, cli, cli_argv, read_json, wait_for

every_format = pytest.mark.parametrize("format", FORMATS)
DONE = Say("Done.")
LOOKS = [call("list"), call("read", {"path": "calc.py"})]


@every_format
def test_a_fix(shell, workspace, serve, format):
    both = Say("Looking.", [("test", {}), ("read", {"path": "calc.py"})])
    server = serve(format, both, call("patch", FIX), DONE)
    result = run(shell, "Fix add.", server.model())
    assert (result.state, result.tests_pass, result.changed_files) == ("completed", True, ["calc.py"])
    assert (result.usage.turns, result.usage.input_tokens, result.usage.output_tokens) == (3, 300, 30)
    assert (workspace / "calc.py").read_text() == FIXED
    assert "Fix add." in server.told(0)
    assert server.told(1).index("-1 != 5") < server.told(1).index("return a - b")
    assert server.requests[0]["tools"] == shell.tools(format)


@every_format
def test_a_false_done_is_sent_back_with_the_real_failure(shell, serve, format):
    server = serve(format, Say("All tests pass."), call("patch", FIX), DONE)
    result = run(shell, "Fix add.", server.model())
    assert "-1 != 5" in server.told(1)
    assert [step.event.data["status"] for step in result.trace if step.kind == "gate"] == ["failed", "passed"]
    assert result.state == "completed"


@every_format
def test_a_rate_limit_is_retried(shell, serve, format):
    server = serve(format, 429, 429, call("patch", FIX), 503, DONE)
    result = run(shell, "Fix add.", server.model())
    assert (result.state, result.usage.turns, len(server.requests)) == ("completed", 2, 5)


@every_format
def test_a_lasting_failure_of_the_server_keeps_the_work(shell, serve, format):
    result = run(shell, "Fix add.", serve(format, call("patch", FIX), *[429] * 5).model())
    assert (result.state, result.changed_files) == ("failed", ["calc.py"])
    assert "RateLimitError" in result.summary


@every_format
def test_broken_calls_are_explained(shell, serve, format):
    broken = Say(calls=[("patch", '{"path": "calc.py", "old'), ("bash", {}), ("quit", {}), ("read", {"file": 1})])
    server = serve(format, broken, Say(), call("patch", FIX), DONE)
    result = run(shell, "Fix add.", server.model())
    codes = [step.event.code for step in result.trace if step.kind == "action"]
    assert codes == ["invalid_arguments", "unknown_tool", "unknown_tool", "invalid_arguments", None]
    assert "invalid_arguments" in server.told(1)
    assert result.state == "completed"


@every_format
def test_a_cut_off_reply_is_neither_run_nor_taken_for_done(shell, workspace, serve, format):
    partial = ("write", {"path": "test_calc.py", "content": "import unit", "overwrite": True})
    cut_call = Say(calls=[("patch", FIX), partial], cut_off=True)
    server = serve(format, cut_call, Say("So next I", cut_off=True), DONE)
    result = run(shell, "Fix add.", server.model())
    assert "length limit" in server.told(1)
    assert "cut off" in server.told(2)
    assert (result.state, result.changed_files) == ("completed", ["calc.py"])


@every_format
@pytest.mark.parametrize(
    ("name", "caps"),
    [("turns", Caps(turns=2)), ("tokens", Caps(tokens=200)), ("cost", Caps(cost=0.0005, prices=(3, 15)))],
)
def test_each_cap_ends_the_run(shell, serve, format, name, caps):
    server = serve(format, *LOOKS)
    result = run(shell, "Fix add.", server.model(), caps=caps)
    assert (result.state, result.tests_pass, len(server.requests)) == ("budget_exhausted", False, 2)
    assert f"cap on {name}" in result.summary
    cached = result.usage.cache_read_tokens
    assert cached == (80 if format == "anthropic" else 0)
    assert result.usage.cost == (pytest.approx(0.0009 - cached * 2.7e-6) if caps.prices else None)


@every_format
def test_the_time_cap_ends_a_request_that_hangs(shell, serve, time_runs_out_when, format):
    server = serve(format, HANG)
    time_runs_out_when(lambda: server.requests)
    result = run(shell, "Fix add.", server.model(), caps=Caps(seconds=1000))
    assert result.state == "budget_exhausted"
    assert "1000 seconds" in result.summary


def run_words(workspace, server, *more):
    model = ["--model", f"{server.format}:name:8b", "--base-url", server.url]
    return ["run", workspace, "Fix add.", *model, "--test", shlex.join(UNITTEST), *more]


@every_format
def test_the_command_fixes_a_copy_and_shows_its_steps(workspace, serve, format):
    server = serve(format, call("patch", FIX), Say("\x1b[2JDone."))
    done = cli(*run_words(workspace, server, "--copy-to", "copy", "--out", "out.json"))
    assert (done.returncode, done.stdout.split(":")[0]) == (0, "completed"), done.stderr
    assert f"patch {json.dumps(FIX)}" in done.stderr
    assert "\x1b" not in done.stderr
    assert server.requests[0]["model"] == "name:8b"
    assert ((workspace / "calc.py").read_text(), (workspace / "../copy/calc.py").read_text()) == (BUGGY, FIXED)
    assert "+    return a + b" in read_json("out.json")["diff"]


def test_the_command_fails_at_a_cap(workspace, serve):
    words = run_words(workspace, serve("openai", *LOOKS), "--max-cost", "0.0005", "--prices", "3", "15")
    assert cli(*words).returncode == 1
    assert read_json("run-trace.json")["state"] == "budget_exhausted"


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_an_interrupted_command_leaves_its_result(workspace, serve, ending):
    server = serve("openai", call("patch", FIX), HANG)
    argv = cli_argv(*run_words(workspace, server))
    with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True) as process:
        assert "patch" in process.stderr.readline()  # live, while the run goes on
        wait_for(lambda: len(server.requests) == 2)
        assert read_json("run-trace.json")["state"] == "failed"  # what a SIGKILL would leave
        process.send_signal(ending)
        assert "Traceback" not in process.stderr.read()
    result = read_json("run-trace.json")
    assert (process.returncode, result["state"], result["changed_files"]) == (130, "failed", ["calc.py"])
    assert "Interrupted" in result["summary"]
    assert "+    return a + b" in result["diff"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--model", "gpt"], "openai:NAME"),
        (["--model", "openai:m"], "OPENAI_API_KEY"),
        (["--model", "openai:m", "--max-cost", "1"], "prices"),
        (["--model", "openai:m", "--max-turns", "0"], "above 0"),
    ],
)
def test_the_command_explains_bad_input_before_it_copies(workspace, tmp_path, words, cause):
    done = cli("run", workspace, "Fix add.", "--copy-to", "copy", *words)
    assert (done.returncode, (tmp_path / "copy").exists()) == (2, False)
    assert cause in done.stderr
    assert cause in read_json("run-trace.json")["summary"]
