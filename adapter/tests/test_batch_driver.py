"""A batch loses no result and pays for none twice, whatever becomes of its tasks or of the driver."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from action_shell import BatchResult, Caps, batch
from action_shell.batch import durable
from action_shell.batch.budget import Budget
from action_shell.batch.job import Job
from action_shell.batch.local_pool import LocalPool
from action_shell.batch.solving.cache import Cache
from action_shell.batch.solving.checkpoint import Checkpoint
from action_shell.batch.solving.slot import free_slot
from action_shell.batch.store import Store
from action_shell.batch.worker import Workers
from action_shell.values import ShellError
from batch_models import PRICES, Actor, is_running, task
from scripted import Say, call
from support import CHECKOUT, UNITTEST, cli, python, read_json, wait_for
from test_documents import SAMPLE_FIX, execute, snippets


@pytest.fixture
def actor(workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return Actor(tmp_path)


def lines(name):
    return [json.loads(line) for line in Path("out", name).read_text().splitlines()]


def classes():
    assert [line["instance_id"] for line in lines("predictions.jsonl")] == [
        each["id"] for each in lines("results.jsonl")
    ]
    return [(result["id"], result["class"]) for result in lines("results.jsonl")]


def interrupt(*_):
    raise KeyboardInterrupt


def test_the_command_runs_recipes_and_writes_every_file(actor):
    fix = python("t = open('calc.py').read(); open('calc.py', 'w').write(t.replace('a - b', 'a + b'))")
    entries = [{"id": "a", "repo": "repo", "recipes": [fix]}, {"id": "b", "repo": "absent", "recipes": [fix]}]
    done = cli("batch", "-", "--out", "out", "--test", " ".join(UNITTEST), input=json.dumps(entries))
    assert (done.returncode, classes()) == (1, [("a", "solved"), ("b", "setup_failed")]), done.stderr
    assert "+    return a + b" in Path("out/a/patch.diff").read_text() == lines("predictions.jsonl")[0]["model_patch"]
    result = read_json("out/a/result.json")
    assert all(Path("out", result["folder"], name).is_file() for name in result["files"])
    assert read_json("out/summary.json")["classes"] == {"solved": 1, "setup_failed": 1}


def test_a_crash_costs_one_task(actor):
    batch([task("a", "crash"), task("b"), task("c")], "out", model=actor, workers=1)
    assert classes() == [("a", "infrastructure"), ("b", "solved"), ("c", "solved")]
    crashed = read_json("out/a/result.json")
    assert "signal 11" in crashed["reason"]
    assert "batch_models.py" in crashed["evidence"]
    [a, b, c] = (pid for _, pid in actor.starts())
    assert a != b == c


@pytest.mark.parametrize("ending", ["SIGKILL", "SIGSTOP"])
def test_a_lost_attempt_keeps_its_diff_session_cost_and_command(actor, monkeypatch, ending):
    has_hung = property(lambda _: 0 if ending == "SIGSTOP" and Path("fixed").exists() else 1000)
    monkeypatch.setattr(Job, "hang_seconds", has_hung)
    recover = Checkpoint.recover

    def as_another_attempt_starts(checkpoint):
        with free_slot(Cache(None, ""), None):
            return recover(checkpoint)

    monkeypatch.setattr(Checkpoint, "recover", as_another_attempt_starts)
    batch([task("a", f"fix,{ending}")], "out", model=actor, caps=Caps(prices=PRICES))
    lost = read_json("out/a/result.json")
    assert (lost["class"], lost["cost"]) == ("infrastructure", 1)
    assert "+    return a + b" in Path("out/a/patch.diff").read_text()
    assert {"report.html", "session/journal.jsonl", "task.json"} <= set(lost["files"])
    again = subprocess.run([sys.executable, *lost["reproduce"].split()[1:], "out/a"], capture_output=True, text=True)
    assert "\nsolved: " in again.stdout, again.stderr


def test_a_key_that_a_crash_prints_is_hidden(actor, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "sk-0123456789")
    batch([task("a", "exit")], "out", model=actor)
    assert "refused: [key]" in read_json("out/a/result.json")["evidence"]


def test_a_worker_that_ends_with_the_driver_leaves_its_task_to_do(actor, monkeypatch):
    next_outcome = LocalPool.next_outcome
    answers = iter([interrupt, lambda pool: next_outcome(pool, 120), lambda _: None])
    monkeypatch.setattr(LocalPool, "next_outcome", lambda pool, _: next(answers)(pool))
    with pytest.raises(KeyboardInterrupt):
        batch([task("a", "crash")], "out", model=actor)
    assert (actor.started(), classes()) == (["a"], [])


@pytest.mark.parametrize("only", [(), "no_change"])
def test_a_paid_attempt_that_a_shutdown_ends_is_counted_and_made_again(actor, monkeypatch, only):
    next_outcome, options = LocalPool.next_outcome, {"model": actor, "caps": Caps(prices=PRICES)}
    answers = iter([interrupt, lambda pool: next_outcome(pool, 120), lambda _: None])
    if only:
        batch([task("a", "idle")], "out", model=actor)
    with monkeypatch.context() as patched:
        patched.setattr(LocalPool, "next_outcome", lambda pool, _: next(answers)(pool))
        with pytest.raises(KeyboardInterrupt):
            batch([task("a", "fix,SIGKILL")], "out", only=only, **options)
    result = batch([task("a")], "out", only=only, **options)
    assert (result.all_solved, result.cost) == (True, 3)


def test_a_hang_costs_one_task(actor, monkeypatch):
    has_frozen = property(lambda job: 0 if job.task.id == "a" and actor.starts() else 1000)
    monkeypatch.setattr(Job, "hang_seconds", has_frozen)
    batch([task("a", "freeze"), task("b")], "out", model=actor, workers=1)
    assert classes() == [("a", "infrastructure"), ("b", "solved")]
    assert not any(is_running(pid) for _, pid in actor.starts())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_driver_that_dies_leaves_nothing_running_and_is_carried_on(actor, number):
    tasks = [task("a"), task("b", "wait"), task("c")]
    code = f"""if True:
        import pathlib, sys
        sys.path.insert(0, {os.path.dirname(__file__)!r})
        import action_shell, batch_models
        action_shell.batch({tasks!r}, "out", model=batch_models.Actor(pathlib.Path.cwd()), workers=1)"""
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.DEVNULL) as driver:
        try:
            wait_for(lambda: "b" in actor.started(), 120)
            with pytest.raises(ValueError, match="another batch is running"):
                batch(tasks, "out", model=actor)
        finally:
            driver.send_signal(number)
    pids = [Path("daemon-b").read_text(), *(pid for _, pid in actor.starts())]
    wait_for(lambda: not any(map(is_running, pids)))
    assert classes() == [("a", "solved")]
    actor.release()
    assert batch(tasks, "out", model=actor).all_solved
    assert actor.started() == ["a", "b", "b", "c"]


def test_files_that_a_crash_left_behind_are_made_again_from_the_attempts(actor):
    batch([task("a")], "out", model=actor)
    patch = Path("out/a/patch.diff").read_text()
    for name in ("a/result.json", "a/patch.diff", "predictions.jsonl"):
        Path("out", name).unlink()
    Path("out/results.jsonl").write_text('{"id": "a", "cla')
    assert batch([task("a")], "out", model=actor).all_solved
    assert (actor.started(), classes(), Path("out/a/patch.diff").read_text()) == (["a"], [("a", "solved")], patch)


def test_a_full_disk_keeps_what_was_paid_for(actor, monkeypatch):
    replace = durable.replace

    def needs_the_reserve(path, content):
        if Path("out/.reserve").exists() or "b/.attempt-1.draft/report" in str(path):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        replace(path, content)

    tasks = [task("a"), task("b"), task("c")]
    with monkeypatch.context() as patched:
        patched.setattr(durable, "replace", needs_the_reserve)
        with pytest.raises(ShellError, match="disk is full"):
            batch(tasks, "out", model=actor, workers=2)
    assert classes() == [("a", "solved"), ("b", "solved")]
    assert [bool(read_json(f"out/{id}/result.json")["files"]) for id in "ab"] == [True, False]
    assert batch(tasks, "out", model=actor).all_solved
    assert actor.started() == ["a", "b", "c"]


def test_an_attempt_that_met_a_full_disk_is_made_again_unasked(actor, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(Workers, "run", lambda _, job, __: job.lost(f"OSError: {os.strerror(errno.ENOSPC)}"))
        with pytest.raises(ShellError, match="disk is full"):
            batch([task(id) for id in "abcdef"], "out", model=actor, workers=1)
    assert classes() == [(id, "infrastructure") for id in "abcde"]
    assert batch([task("a")], "out", model=actor).all_solved


def test_only_does_one_class_again_and_can_be_interrupted(actor, caplog):
    tasks = [task("a", "crash"), task("b", "crash"), task("c")]
    batch(tasks, "out", model=actor)
    tasks[1] = task("b")
    batch(tasks, "out", model=actor)
    assert actor.started() == ["a", "b", "c"]
    assert "edited after they ran" in caplog.text
    with pytest.raises(KeyboardInterrupt):
        batch(tasks, "out", model=actor, only="infrastructure", workers=1, on_result=interrupt)
    assert classes() == [("a", "infrastructure"), ("b", "infrastructure"), ("c", "solved")]
    batch([*tasks, task("d")], "out", model=actor, only="infrastructure")
    assert actor.started() == ["a", "a", "b", "b", "c"]
    assert classes() == [("a", "infrastructure"), ("b", "solved"), ("c", "solved")]
    batch(tasks, "out", model=actor, only="infrastructure")
    assert actor.started().count("a") == 3


def test_more_attempts_add_to_those_that_are_there(actor):
    tasks = [task("a", "second")]
    assert not batch(tasks, "out", model=actor).all_solved
    result = batch(tasks, "out", model=actor, attempts=3, workers=1)
    assert actor.started() == ["a"] * 3
    assert result.pass_at == pytest.approx({1: 1 / 3, 2: 2 / 3, 3: 1})
    assert (classes(), read_json("out/a/result.json")["attempt"]) == ([("a", "solved")], 2)


def test_pass_at_k_leaves_out_our_own_trouble():
    result = BatchResult(3)
    result.add({"class": "infrastructure", "attempts": ["infrastructure"] * 2})
    assert result.pass_at == {}
    result.add({"class": "solved", "attempts": ["solved", "infrastructure"]})
    result.add({"class": "solved", "attempts": ["solved", "flaky"]})
    assert (result.pass_at, result.left_out) == ({1: 3 / 4, 2: 1}, 3)


def test_pass_at_k_is_the_mean_over_tasks():
    result = BatchResult(2)
    result.add({"class": "solved", "attempts": ["solved", "flaky", "solved", "flaky"]})
    result.add({"class": "flaky", "attempts": ["flaky"] * 4})
    assert result.pass_at == pytest.approx({1: 1 / 4, 2: 5 / 12, 3: 1 / 2, 4: 1 / 2})


def test_the_total_cost_holds_across_starts(actor):
    tasks = [task(id) for id in "abc"]
    options = {"model": actor, "caps": Caps(prices=PRICES, cost=2), "workers": 3}
    for _ in range(2):
        result = batch(tasks, "out", total_cost=4, **options)
        assert (result.cost, actor.started(), bool(result.stopped)) == (4, ["a", "b"], True)
    assert batch(tasks, "out", total_cost=10, **options).finished == 3


def test_an_attempt_that_the_total_cut_short_is_made_again_under_a_higher_one(actor):
    tasks, options = [task("a", "idle")], {"model": actor, "caps": Caps(prices=PRICES, turns=3)}
    for _ in range(2):
        assert batch(tasks, "out", total_cost=0.5, **options).classes == {"budget_exhausted": 1}
    assert "a higher --max-total-cost" in read_json("out/a/result.json")["reason"]
    assert (batch(tasks, "out").finished, actor.started()) == (1, ["a"])
    for total in (10, 20):
        assert batch(tasks, "out", total_cost=total, **options).cost > 1
    assert actor.started() == ["a", "a"]


def test_a_forgotten_model_spoils_no_result(actor):
    batch([task("a")], "out", model=actor)
    for tasks, only in ([task("a")], "solved"), ([task("a"), task("b")], ()):
        with pytest.raises(ValueError, match="begun with Actor, so give --model"):
            batch(tasks, "out", only=only)
    assert classes() == [("a", "solved")]


def test_a_start_says_what_it_will_not_do(actor, caplog):
    tasks = [task("a", repo=Path("repo")), task("b", repo="absent")]
    batch(tasks, "out")
    assert "neither a folder nor a git URL: b" in caplog.text
    batch(tasks, "out", model=actor, only="flaky")
    assert "made with no model, not Actor" in caplog.text
    assert "No task of the class flaky" in caplog.text


def test_a_disk_that_is_full_from_the_start_is_not_bad_input(actor, monkeypatch):
    def is_full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(durable, "replacing", is_full)
    with pytest.raises(ShellError, match="the disk of out is full"):
        batch([task("a")], "out", model=actor)


def test_attempts_that_run_at_once_share_what_is_left():
    budget = Budget(10, None, spent=1)
    assert [budget.hold(name, sharing) for name, sharing in zip("abc", (3, 2, 1), strict=True)] == [3, 3, 3]
    budget.settle("a", 2.5)
    assert budget.hold("d", 1) is None
    budget.settle("b", 3)
    budget.settle("c", 3)
    assert budget.hold("d", 1) == 0.5


def test_a_folder_of_somebody_elses_is_not_written_to(actor, workspace):
    with pytest.raises(ValueError, match="in the way"):
        batch([task("repo")], ".", model=actor)
    assert sorted(os.listdir(workspace)) == ["calc.py", "test_calc.py"]
    with pytest.raises(ValueError, match="is the repository"):
        batch([task("a")], workspace, model=actor)
    Path("mine").mkdir()
    Path("mine/report.html").write_text("mine")
    with pytest.raises(ValueError, match=r"would overwrite mine/report\.html"):
        batch([task("a")], "mine", model=actor)


def test_a_task_file_and_results_inside_the_repository_stay_out_of_its_forks(actor):
    listing = python("import os; names = sorted(os.listdir()); open('seen', 'w').write(' '.join(names))")
    Path("repo/tasks.jsonl").write_text(json.dumps({"id": "a", "repo": ".", "test": UNITTEST, "recipes": [listing]}))
    batch("repo/tasks.jsonl", "repo/results")
    patch = Path("repo/results/a/patch.diff").read_text()
    assert ("calc.py" in patch, "tasks.jsonl" in patch, "results" in patch) == (True, False, False)


def test_the_docs_examples(actor, serve, monkeypatch):
    shutil.copytree(CHECKOUT / "samples", "samples")
    server = serve("anthropic", call("patch", SAMPLE_FIX), Say("Done."))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    examples = snippets("docs/batch.md")
    Path("tasks.jsonl").write_text(examples["tasks"])
    assert "1 solved" in execute("sh", "-ec", examples["command"])
    assert execute(sys.executable, "-c", examples["python"]) == "{'solved': 1} {1: 1.0}\n"


def test_a_folder_of_results_can_be_moved(actor):
    batch([task("a")], "first", model=actor)
    shutil.move("first", "out")
    Path("out/.lock").unlink()
    with closing(Store("out")) as store:
        store.annotate("a", {"branch": "b"})
    assert batch([task("a")], "out", model=actor).all_solved
    assert (actor.started(), read_json("out/a/result.json")["branch"]) == (["a"], "b")


def test_a_model_that_cannot_be_sent_is_refused(actor):
    with pytest.raises(ValueError, match="can be pickled"):
        batch([task("a")], "out", model=lambda messages, tools: None)
