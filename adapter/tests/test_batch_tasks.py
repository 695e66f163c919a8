"""Reading a batch's task file."""

import json
from contextlib import closing
from pathlib import Path

import pytest

from action_shell.batch import task_file
from action_shell.batch.task import BatchTask
from action_shell.batch.task_list import TaskList
from support import cli

ENTRIES = [{"id": "één", "repo": "a", "task": "line\u2028break 😀"}, {"id": 2, "repo": "b", "recipes": [["x", "y"]]}]
LINES = "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in ENTRIES)
FINE = '{"id": "fine", "repo": "repo"}\n'


def read(content):
    path = Path("list/tasks.jsonl")
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with closing(TaskList(path)) as tasks:
        return [entry.task for entry in tasks]


@pytest.mark.parametrize("chunk", [5, 1 << 16])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize(
    "text",
    [
        LINES,
        LINES.rstrip(),
        "\r\n" + LINES.replace("\n", "\r\n\r\n"),
        json.dumps(ENTRIES),
        json.dumps(ENTRIES, indent=2),
        "\n".join(json.dumps(entry, indent=2) for entry in ENTRIES),
    ],
    ids=["lines", "no last line end", "crlf", "array", "pretty array", "pretty objects"],
)
def test_every_way_to_save_it_gives_the_same_tasks(text, encoding, chunk, tmp_path, monkeypatch):
    monkeypatch.setattr(task_file, "_CHUNK", chunk)
    assert read(text.encode(encoding)) == [
        BatchTask(id="één", repo=str(tmp_path / "list/a"), task="line\u2028break 😀"),
        BatchTask(id="2", repo=str(tmp_path / "list/b"), recipes=(("x", "y"),)),
    ]


def test_swe_benchs_form():
    entry = {
        "instance_id": "psf__requests-1",
        "repo": "psf/requests",
        "base_commit": "abc",
        "problem_statement": "Fix it.",
        "patch": "the answer",
        "hints_text": "",
        "environment_setup_commit": "def",
        "FAIL_TO_PASS": '["a::b[1, 2]"]',
        "PASS_TO_PASS": "[]",
        "setup": None,
        "test": "pytest -k 'a or b'",
    }
    [task] = read(json.dumps(entry))
    assert task == BatchTask(
        id="psf__requests-1",
        repo="https://github.com/psf/requests.git",
        base="abc",
        task="Fix it.",
        test=("pytest", "-k", "a or b"),
        must_pass=("a::b[1, 2]",),
    )


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        *(({"id": id}, "cannot name") for id in ("../up", "a/b", "..", ".lock", "a\0", "Report.html", "é" * 128)),
        ({"id": "FINE"}, "an earlier task"),
        ({"id": None}, "no `id`"),
        ({"id": True}, "must be text"),
        ({"repo": ""}, "no `repo`"),
        ({"repo": "https://me:secret@example.invalid/r"}, "password"),
        ({"base": "--upload-pack=x"}, "dash"),
        ({"base": 1234}, "in quotes"),
        ({"instance_id": "other"}, "one field"),
        ({"recipe": [["x"]]}, "did you mean `recipes`"),
        ({"fail_to_pass": ["x"]}, "did you mean `FAIL_TO_PASS`"),
        ({"recipes": ["ruff", "format"]}, "list of commands"),
        ({"recipes": [[]]}, "empty"),
        ({"setup": "make && make install"}, "no shell"),
        ({"test": ["pytest", 1]}, "a program and its arguments"),
        ({"must_pass": "test_one"}, "list of test names"),
        ({"config": "absent.toml"}, "absent.toml"),
    ],
)
def test_a_bad_field_is_refused_with_its_line(fields, message):
    with pytest.raises(ValueError, match=f"tasks.jsonl, line 3: .*{message}") as raised:
        read(FINE + "\n" + json.dumps({"id": "b", "repo": "repo", **fields}))
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FINE + "# later\n", "line 2: .*remove the comment"),
        (FINE + '{"id": "b",}\n', "line 2: .*comma"),
        (FINE + '{"id": "b", "repo"\n' + FINE, "line 2: this is not valid JSON"),
        (FINE + '{"id": "b', "line 2: this is not valid JSON"),
        (FINE + '{"id": "b", "id": "c"}', "line 2: the field `id` is given twice"),
        (FINE + "7", "line 2: a task must be a JSON object"),
        (FINE + "[" * 100_000, "line 2: this is nested too deeply"),
        (FINE.encode() + b'{"id": "\xe9"}', "line 2: this is not UTF-8"),
        ("[\n" + FINE, "closing `]`"),
        ("[\n" + FINE + FINE + "]", "line 3: a comma is missing"),
        (f'[{FINE.strip()}, {{"id": "b"}}]', "line 1, task 2: the task has no `repo`"),
        ("\n", "no tasks"),
        ("[]", "no tasks"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else None,
)
def test_a_broken_file_is_refused(content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--only", "failed"], "tests_failed"),
        (["--workers", 0], "workers must be above 0"),
        (["--attempts", -1], "attempts must be above 0"),
        (["--max-total-cost", 1], "needs prices"),
        (["--model", "gpt"], "--model must be"),
        (["--sandbox", "tight"], "tight"),
        (["--config", "absent.toml"], "absent.toml"),
        (["--session", "s"], "session"),
        (["--no-verify"], "--no-verify"),
        (["--copy-to", "x"], "--cache"),
        (["--out", "tasks.jsonl"], "need a folder"),
    ],
)
def test_a_bad_option_stops_it_before_any_work(words, message):
    Path("tasks.jsonl").write_text(FINE)
    done = cli("batch", "tasks.jsonl", "--out", "out", *words)
    assert (done.returncode, Path("out").exists()) == (2, False)
    assert message in done.stderr
