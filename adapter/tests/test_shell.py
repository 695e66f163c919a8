import gc
import json
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from action_shell import Shell, ShellError, ToolCall
from support import BUGGY, FIX, FIXED, SLOW, UNITTEST, command, wait_for

ASK = '[files]\nask = ["calc.py"]\n'


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_a_failing_test_is_fixed(shell, workspace):
    assert shell.call("test").data["status"] == "failed"
    assert shell.call("read", {"path": Path("calc.py")}).text == BUGGY
    assert shell.call("patch", json.dumps(FIX)).ok
    assert shell.call("test", "").data["status"] == "passed"
    assert (shell.workspace, shell.gates) == (workspace, ("test",))


def test_a_whole_request_may_be_text_and_its_id_is_ignored(shell):
    assert shell.call('{"id": 1, "tool": "read", "arguments": {"path": "calc.py"}}').output == BUGGY
    assert "calc.py" in shell.call('{"id": 1, "name": "list"}').output


def test_text_is_the_output_and_then_the_note(workspace):
    (workspace / "long.txt").write_text("line\n" * 1000)
    with Shell(workspace, max_output=1024) as shell:
        event = shell.call("read", {"path": "long.txt"})
    assert event.note
    assert event.text == event.output + event.note


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


MISTAKES = {
    "unknown tool": ("nope", {}),
    "no name": (None, {}),
    "a list for a name": (["read"], {}),
    "broken JSON": ("read", '{"path": "calc'),
    "not an object": ("read", [1]),
    "NaN": ("read", {"path": "calc.py", "line": float("nan")}),
    "half a surrogate": ("read", {"path": "\ud800"}),
    "deep": ("read", {"path": nested(500)}),
    "deeper than Python goes": ("read", {"path": nested(20_000)}),
    "over the line limit": ("write", {"path": "big", "content": "x" * (17 << 20)}),
    "escape": ("read", {"path": "../outside"}),
    "quit": ("quit", None),
    "quit, spelled otherwise": (" QUIT\n", "{}"),
    "quit in a whole request": ('{"action": "quit"}', None),
    "a host line": ('{"host": {"tool": "test"}}', None),
    "a cancel line": ('{"cancel": "x"}', None),
    "a broken request": ('{"tool": "re', None),
    "an empty request": ("{}", None),
    "a second line": ("read", '{}\n{"id": "q", "tool": "quit"}'),
    "cut off": (ToolCall("1", "patch", FIX, cut_off=True), None),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_models_mistake_is_rejected_and_the_shell_goes_on(shell, mistake):
    event = shell.call(*MISTAKES[mistake])
    assert (event.kind, event.terminal) == ("rejected", False)
    assert event.text
    assert shell.call("read", {"path": "calc.py"}).output == BUGGY


def test_big_input_and_output_do_not_block(workspace):
    content = "é line\u2028\n" * 400_000
    with Shell(workspace, max_output=8 << 20) as shell:
        assert shell.call("write", {"path": "big.txt", "content": content}).ok
        assert shell.call("read", {"path": "big.txt"}).output == content


def test_threads_get_their_own_answers(workspace):
    for number in range(60):
        (workspace / f"{number}.txt").write_text(str(number))
    with Shell(workspace, limit=None) as shell, ThreadPoolExecutor(8) as pool:
        outputs = list(pool.map(lambda number: shell.call("read", {"path": f"{number}.txt"}).output, range(60)))
    assert outputs == [str(number) for number in range(60)]


def test_a_resumed_session_gets_fresh_ids_and_keeps_its_history(workspace):
    with Shell(workspace, session="work") as shell:
        assert shell.call("patch", FIX).ok
    with Shell(workspace, session="work") as shell:
        assert "undo" in [tool["name"] for tool in shell.tools()]
        assert shell.call("undo").ok
    assert (workspace / "calc.py").read_text() == BUGGY


def test_the_host_is_outside_the_budget(workspace):
    with Shell(workspace, limit=1, test=UNITTEST) as shell:
        assert shell.call("patch", FIX).ok
        assert shell.call("list").code == "budget_exhausted"
        assert shell.host("test").data["status"] == "passed"


def test_options_reach_the_binary_and_its_schema(workspace):
    with Shell(workspace, write=["src/**", "-odd"], timeout=5.0, repeats=None, no_index=True) as shell:
        assert shell.call("patch", FIX).code == "policy_denied"
    with Shell(workspace, read_only=True) as shell:
        names = [tool["function"]["name"] for tool in shell.tools("openai")]
        with pytest.raises(ShellError, match="gemini"):
            shell.tools("nope")
    assert "read" in names
    assert "patch" not in names


@pytest.mark.parametrize("name", ["mcp", "--help"])
def test_a_workspace_may_be_named_like_a_subcommand_or_an_option(tmp_path, name):
    (tmp_path / name).mkdir()
    with Shell(name) as shell:
        assert shell.workspace == tmp_path / name


def test_bad_options_raise_at_once_with_the_cause(workspace, config):
    with pytest.raises(ShellError, match="no-such-folder") as caught:
        Shell("no-such-folder")
    assert caught.value.returncode == 2
    with pytest.raises(ShellError, match="akshuns"):
        Shell(workspace, config=config("[limits]\nakshuns = 1\n"))
    with pytest.raises(ShellError, match="not an executable"):
        Shell(workspace, binary=workspace / "calc.py")
    with pytest.raises(TypeError, match=r"'readonly'.*read_only"):
        Shell(workspace, readonly=True)
    with pytest.raises(ValueError, match="read_only"):
        Shell(workspace, write=[])


@pytest.mark.parametrize(("decision", "content"), [(True, FIXED), (False, BUGGY)])
def test_the_callback_decides_on_a_preview(workspace, config, decision, content):
    previews = []
    with Shell(workspace, config=config(ASK), approve=lambda held: previews.append(held.output) or decision) as shell:
        event = shell.call("patch", FIX)
    assert "+    return a + b" in previews[0]
    assert (event.ok, "declined" in event.text) == (decision, not decision)
    assert (workspace / "calc.py").read_text() == content


def test_with_no_callback_a_held_request_can_be_approved_later(workspace, config):
    with Shell(workspace, config=config(ASK)) as shell:
        held = shell.call("patch", FIX)
        assert held.code == "approval_required"
        assert shell.approve(held).ok
        assert shell.approve(held).code == "invalid_request"


def test_an_async_callback_does_not_count_as_a_yes(workspace, config):
    async def refuse(_):
        return False

    with Shell(workspace, config=config(ASK), approve=refuse) as shell, pytest.raises(TypeError, match="AsyncShell"):
        shell.call("patch", FIX)
    assert (workspace / "calc.py").read_text() == BUGGY


@pytest.mark.parametrize("how", ["cancel", "stop", "close"])
def test_another_thread_ends_a_running_command(workspace, how):
    stop = threading.Event()
    with Shell(workspace, test=SLOW) as shell, ThreadPoolExecutor() as pool:
        running = pool.submit(shell.call, "test", stop=stop)
        wait_for((workspace / "started").exists)
        {"cancel": shell.cancel, "stop": stop.set, "close": shell.close}[how]()
        assert running.result(30).code == "cancelled"


def test_ctrl_c_cancels_the_action_and_leaves_the_shell_usable(workspace):
    def interrupt():
        wait_for((workspace / "started").exists)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    with Shell(workspace, test=SLOW, reply_timeout=30) as shell:
        threading.Thread(target=interrupt).start()
        with pytest.raises(KeyboardInterrupt):
            shell.call("test")
        assert shell.call("read", {"path": "calc.py"}).output == BUGGY
    signal.signal(signal.SIGUSR1, before)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("sys.stderr.write('noise ' * 200_000 + 'last words'); sys.exit(3)", r"(?s)exit status 3.*last words$"),
        ("os.kill(os.getpid(), 9)", "signal 9"),
        ("print('{\"schema_ver', end='')", "ended early"),
        ("print('hello', flush=True); time.sleep(100)", "not an event.*hello"),
        ("print('{\"schema_version\": 2}', flush=True); time.sleep(100)", "protocol version 1"),
    ],
)
def test_a_dead_process_raises_with_the_cause(workspace, faulty_binary, fault, message):
    with Shell(workspace, binary=faulty_binary(1, fault)) as shell:
        for _ in range(2):
            with pytest.raises(ShellError, match=message) as caught:
                shell.call("list")
    assert len(str(caught.value)) < 5000


def test_a_hung_process_is_stopped_even_if_it_reads_nothing(workspace, faulty_binary, patient_for):
    patient_for(2)
    with Shell(workspace, binary=faulty_binary(2, "time.sleep(100)"), reply_timeout=0.1) as shell:
        pid = shell.call("list").data["pid"]
        with pytest.raises(ShellError, match=r"no answer in 0\.1 s"):
            shell.call("write", {"path": "a", "content": "x" * 1_000_000})
        assert not is_running(pid)


@pytest.mark.parametrize(
    ("options", "help_data", "timeouts"),
    [
        ({}, {"longest_command_seconds": 3600}, [180, 3660]),
        ({}, {"longest_command_seconds": 0}, [180, 180]),
        ({}, {}, [180, 180]),
        ({"timeout": 900}, {}, [960, 960]),
        ({"reply_timeout": 77}, {"longest_command_seconds": 3600}, [77, 77]),
    ],
)
def test_the_wait_for_a_reply_follows_help(workspace, faulty_binary, reply_timeouts, options, help_data, timeouts):
    with Shell(workspace, binary=faulty_binary(2, "", **help_data), **options) as shell:
        shell.call("list")
    assert reply_timeouts == timeouts


def test_the_wait_for_a_reply_outlasts_the_slowest_command(workspace, config, reply_timeouts):
    with Shell(workspace, config=config(command("build", ["make"], timeout_seconds=3600))) as shell:
        shell.call("list")
    assert reply_timeouts[-1] == 3660


def test_a_dropped_shell_ends_its_process(workspace, faulty_binary):
    pid = Shell(workspace, binary=faulty_binary(2, "sys.stdin.read()")).call("list").data["pid"]
    gc.collect()
    wait_for(lambda: not is_running(pid))


def test_a_closed_shell_says_so(shell):
    shell.close()
    with pytest.raises(ShellError, match="closed"):
        shell.call("list")


def test_warnings_of_a_healthy_process_are_logged(workspace, faulty_binary, caplog):
    Shell(workspace, binary=faulty_binary(1, "print('state is elsewhere', file=sys.stderr)")).close()
    assert caplog.messages == ["state is elsewhere"]


def test_git_and_dependencies_are_turned_on_by_keyword(tmp_path):
    (tmp_path / "ws").mkdir()
    (tmp_path / "deps").mkdir()
    (tmp_path / "deps/lib.py").write_text("x = 1\n")
    with Shell(tmp_path / "ws", enable=["git"], also_read=[tmp_path / "deps"]) as shell:
        assert "git" in [tool["name"] for tool in shell.tools()]
        assert shell.call("read", {"path": str(tmp_path / "deps/lib.py")}).output == "x = 1\n"
