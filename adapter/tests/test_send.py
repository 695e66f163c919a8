import json
import subprocess

import pytest

from action_shell import ShellError, send
from support import BUGGY, cli, command, read_json

READS = [{"id": f"r{number}", "tool": "read", "arguments": {"path": "calc.py"}} for number in (1, 2, 3)]
LINES = "".join(json.dumps(request) + "\n" for request in READS)


@pytest.fixture
def requests(tmp_path):
    path = tmp_path / "requests.jsonl"
    path.write_text(LINES)
    return path


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(LINES.encode(), id="plain"),
        pytest.param(LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig"), id="mark, CRLF and blank lines"),
        pytest.param(LINES.rstrip().encode(), id="no last newline"),
        pytest.param(json.dumps(READS).encode(), id="array"),
        pytest.param(json.dumps(READS, indent=2).replace("\n", "\r\n").encode("utf-16"), id="pretty array, UTF-16"),
        pytest.param("".join(json.dumps(request, indent="\t") for request in READS).encode(), id="pretty objects"),
    ],
)
def test_files_as_people_save_them(workspace, requests, saved):
    requests.write_bytes(saved)
    assert [(event.request_id, event.output) for event in send(workspace, requests)] == [
        (request["id"], BUGGY) for request in READS
    ]


@pytest.mark.parametrize(
    "saved",
    [b"", LINES.encode("utf-16"), b"\xff\n[1]\n" + LINES.encode() + b'{"id": 4'],
    ids=["empty", "UTF-16", "bad lines"],
)
def test_the_events_are_those_of_a_plain_pipe(workspace, binary, saved):
    piped = subprocess.run([binary, workspace], input=saved, capture_output=True, check=True).stdout
    assert [event.to_dict() for event in send(workspace, saved)] == [json.loads(line) for line in piped.splitlines()]


def test_a_broken_array_sends_nothing(workspace):
    saved = b'[\n{"id": 1, "tool": "list"}\n{"id": 2, "tool": "delete", "path": "calc.py"}\n]'
    with pytest.raises(ValueError, match="line 3 column 1"):
        send(workspace, saved)
    with pytest.raises(ValueError, match="line 1 column 1"):
        send(workspace, b"```json\n" + saved)
    assert (workspace / "calc.py").exists()


def test_a_long_file_with_long_answers_does_not_block(workspace):
    (workspace / "page.txt").write_text("x" * 4000)
    many = ({"id": number, "tool": "read", "path": "./" * 200 + "page.txt"} for number in range(500))
    events = send(workspace, many, limit=None, repeats=None)
    assert [(event.request_id, len(event.output)) for event in events] == [(number, 4000) for number in range(500)]


@pytest.mark.parametrize(
    ("fault", "message"),
    [("sys.exit('broke')", "broke"), ("sys.exit(0)", "ended early"), ("time.sleep(100)", "no answer")],
)
def test_a_fault_keeps_the_events_so_far_and_names_the_rest(workspace, faulty_binary, patient_for, fault, message):
    patient_for(1 if message == "no answer" else 2)
    with pytest.raises(ShellError, match=rf"(?s){message}.*Unanswered: r2, r3") as caught:
        send(workspace, READS, binary=faulty_binary(1, fault), reply_timeout=0.1)
    assert ([event.request_id for event in caught.value.events], caught.value.unanswered) == (["r1"], ["r2", "r3"])


def test_the_wait_outlasts_the_slowest_command_and_asking_leaves_no_trace(workspace, config, tmp_path, reply_timeouts):
    slow = config(command("build", ["make"], timeout_seconds=3600))
    events = send(workspace, READS, config=slow, state_dir=tmp_path / "own", session="mine")
    assert [event.seq for event in events] == [1, 2, 3]
    assert [session.name for session in (tmp_path / "own/sessions").iterdir()] == ["mine"]
    assert reply_timeouts[-1] == 3660


def test_a_bad_config_is_reported_with_the_unanswered_ids(workspace, config):
    with pytest.raises(ShellError, match=r"(?s)akshuns.*Unanswered: r1, r2, r3"):
        send(workspace, READS, config=config("[limits]\nakshuns = 1\n"))


def test_the_command_prints_events_and_reports_a_spent_budget(workspace, requests):
    done = cli("send", workspace, requests, "--limit", "2", "--out", "out/events.json")
    result = read_json("out/events.json")
    assert (done.returncode, result["state"]) == (0, "budget_exhausted")
    assert [event["kind"] for event in result["events"]] == ["ok", "ok", "rejected"]
    assert [json.loads(line) for line in done.stdout.splitlines()] == result["events"]


def test_the_command_names_what_came_after_quit(workspace):
    done = cli("send", workspace, "-", "--out", "out.json", input='{"id": "q", "tool": "quit"}\n' + LINES)
    assert (done.returncode, done.stderr) == (0, "Unanswered: r1, r2, r3\n")
    assert read_json("out.json")["state"] == "completed"


def test_the_command_writes_what_it_has_when_the_process_dies(workspace, requests, faulty_binary):
    done = cli("send", workspace, requests, "--out", "out.json", "--binary", faulty_binary(2, "sys.exit('broke')"))
    result = read_json("out.json")
    assert (done.returncode, result["state"], len(result["events"]), result["unanswered"]) == (1, "failed", 2, ["r3"])
    assert "broke" in done.stderr


def test_the_command_explains_bad_input(workspace, requests):
    for words, cause in [
        ((workspace, "missing.jsonl"), "missing.jsonl: No such file"),
        (("no-such-folder", requests), "no-such-folder"),
        ((workspace, requests, "--limit", "many"), "many"),
        ((workspace, requests, "--out", workspace), "Is a directory"),
        ((workspace, requests, "--out", requests), "would overwrite"),
    ]:
        done = cli("send", *words)
        assert (done.returncode, done.stdout) == (2, "")
        assert cause in done.stderr
        assert "Traceback" not in done.stderr
    assert requests.read_text() == LINES


def test_a_cancel_line_awaits_no_event(workspace):
    assert len(send(workspace, [READS[0], {"id": "c", "cancel": "unknown"}])) == 1
