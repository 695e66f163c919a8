"""One task of a batch: its forks, its set-up, its grading and its class."""

import json
import os
import pickle
import shlex
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from action_shell import Caps
from action_shell.agent.deadline import Deadline
from action_shell.batch.outcome import Outcome
from action_shell.batch.settings import TaskSettings
from action_shell.batch.solve import solve
from action_shell.batch.solving import steps
from action_shell.batch.solving.cache import Cache
from action_shell.batch.solving.git import Git
from action_shell.batch.task import BatchTask
from action_shell.review.reviewed_task import ReviewedTask
from scripted import Say, call, playing
from support import BUGGY, CHECKOUT, FIX, FIXED, SLOW, TEST_FILE, UNITTEST, cli, command, python, wait_for

PYTEST = (sys.executable, "-m", "pytest", "-q")
HIDDEN_TEST = TEST_FILE.replace("add(2, 3), 5", "add(4, 4), 8")
HIDDEN_NAME = "test_more.AddTest.test_add"
FAILS_ONCE = "import os\nif not os.path.exists('ran'):\n    open('ran', 'w').close()\n    add = None\n"
DONE = Say("Done.")


def write(path, text):
    code = f"import pathlib; p = pathlib.Path({path!r}); p.parent.mkdir(exist_ok=True); p.write_text({text!r})"
    return tuple(python(code))


def new_file(path, text):
    lines = text.splitlines(keepends=True)
    return f"--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{len(lines)} @@\n" + "".join(f"+{line}" for line in lines)


def git(folder, *words):
    argv = ["git", "-c", "user.name=T", "-c", "user.email=t@example.invalid", "-C", folder, *words]
    return subprocess.run(argv, check=True, capture_output=True, text=True).stdout.strip()


def commit(folder):
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "work"]):
        git(folder, *words)
    return git(folder, "rev-parse", "HEAD")


MEND = write("calc.py", FIXED)
SPECIAL_CASE = write("calc.py", "def add(a, b):\n    return 5\n")
GRADED = {"test_patch": new_file("test_more.py", HIDDEN_TEST), "must_pass": (HIDDEN_NAME,)}


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return TaskSettings(run="first")


@pytest.fixture
def task(workspace):
    commit(workspace)
    return BatchTask(id="t", repo=str(workspace), test=tuple(UNITTEST), task="Fix add.")


@pytest.fixture
def attempt(task, settings):
    def attempt(*recipes, using=None, **fields):
        return solve(replace(task, recipes=recipes, **fields), replace(settings, **using or {}))

    return attempt


def classed(outcome, wanted):
    assert outcome.class_ == wanted, f"{outcome.reason}\n{outcome.evidence}"
    return outcome


def test_recipes_that_are_proved_need_no_model_and_leave_the_original_alone(attempt, workspace):
    model = playing()
    outcome = classed(attempt(MEND, using={"model": model}), "solved")
    assert (outcome.solved_by, outcome.proof, model.seen) == ("recipes", "proved", [])
    assert (outcome.base_commit, git(workspace, "status", "--porcelain")) == (git(workspace, "rev-parse", "HEAD"), "")
    assert 0 < outcome.test_seconds < outcome.seconds
    assert list(outcome.files) == ["report.html"]
    assert Outcome.from_dict(json.loads(json.dumps(outcome.to_dict()))) == pickle.loads(pickle.dumps(outcome))
    subprocess.run(["git", "apply"], input=outcome.patch, text=True, cwd=workspace, check=True)
    assert (workspace / "calc.py").read_text() == FIXED


@pytest.mark.parametrize(
    ("recipes", "fields", "wanted", "phrase"),
    [
        ([], {}, "no_change", "no recipes"),
        ([("false",)], {}, "no_change", "Recipe 1 exited with status 1"),
        ([write("calc.py", BUGGY + "#\n")], {}, "tests_failed", "test_add. The same tests fail without the patch"),
        ([MEND], {"test": (sys.executable, "-m", "no_such_runner")}, "setup_failed", "not installed"),
        ([write("test_calc.py", TEST_FILE.replace("5", "-1"))], {}, "unproved", "starting tests"),
        ([write("calc.py", FIXED + FAILS_ONCE)], {}, "flaky", "test_add"),
        ([("sh", "-c", "exit 2")], {}, "setup_failed", "Recipe 1 exited with status 2"),
        ([MEND, ("sh", "-c", "exit 2")], {}, "unproved", "recipe 2 broke off"),
        ([MEND, tuple(python("1 / 0"))], {}, "unproved", "recipe 2 broke off"),
        ([MEND, ("false",)], {}, "solved", "Recipe 2 exited with status 1"),
        ([MEND], {**GRADED, "test": (sys.executable, "-m", "no_such_runner")}, "setup_failed", "not installed"),
        ([("no-such-program",)], {}, "setup_failed", "Recipe 1"),
        ([MEND], {"test": ("no-such-program",)}, "setup_failed", "no-such-program"),
        ([MEND], {"test": (*UNITTEST, "-k", "nothing")}, "setup_failed", "finds no tests"),
        ([MEND], {"setup": ("false",)}, "setup_failed", "set-up command"),
        ([MEND], {"base": "no-such-branch"}, "setup_failed", "no revision no-such-branch"),
        ([MEND], {"repo": "/no/such/folder"}, "setup_failed", "no folder"),
        ([MEND], {"repo": "file:///no/such/folder"}, "setup_failed", "could not be fetched"),
        ([MEND], {"test_patch": new_file("calc.py", "x\n")}, "setup_failed", "`test_patch` does not apply"),
    ],
)
def test_each_failure_has_its_class(attempt, recipes, fields, wanted, phrase):
    assert phrase in classed(attempt(*recipes, **fields), wanted).reason


def test_a_fall_in_coverage_has_its_class(attempt, workspace, config):
    report = "SF:calc.py\\nDA:1,1\\nDA:2,%d\\nend_of_record\\n"
    check = python(f"open('lcov.info', 'w').write('{report}' % ('+' not in open('calc.py').read()))")
    path = config(command("test", check, coverage="lcov.info"), "[verify]\nmax_coverage_drop = 2")
    sent = {"configs": {"/elsewhere/config.toml": path.read_bytes()}}
    outcome = attempt(MEND, test=(), config="/elsewhere/config.toml", using=sent)
    assert "50 points" in classed(outcome, "coverage_regression").reason


def test_our_own_trouble_is_not_the_models(attempt, faulty_binary):
    classed(attempt(MEND, using={"options": {"binary": faulty_binary(0, "sys.exit(9)")}}), "infrastructure")
    assert "could not be set up" in classed(attempt(using={"model": "openai:m"}), "infrastructure").reason


def test_a_shell_that_dies_keeps_its_diff_and_its_cost(attempt, settings):
    def model(messages, tools):
        if len(messages) == 1:
            return call("patch", FIX).render("openai")
        children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
        slots = os.fsencode(Cache(settings.cache, "").root / "slots")
        [shell] = [pid for pid in children if slots in Path(f"/proc/{pid}/cmdline").read_bytes()]
        os.kill(int(shell), 9)
        return DONE.render("openai")

    outcome = classed(attempt(using={"model": model, "caps": Caps(prices=(1, 1))}), "infrastructure")
    assert ("+    return a + b" in outcome.patch, outcome.turns, outcome.cost > 0) == (True, 2, True)


def test_the_model_goes_on_from_the_recipes_without_their_programs(attempt, caplog):
    model = playing(call("exec", {"argv": python("pass")}), call("patch", FIX), DONE)
    outcome = classed(attempt(write("notes.txt", "x\n"), using={"model": model}), "solved")
    assert (outcome.solved_by, outcome.turns, outcome.proof) == ("model", 3, "proved")
    assert "b/notes.txt" in outcome.patch
    assert "not enough" in json.dumps(model.seen[0])
    assert "--exec" in model.seen[1][-1]["content"]
    assert caplog.messages == []


@pytest.mark.parametrize(
    ("script", "caps", "wanted"),
    [
        ([DONE] * 3, Caps(), "no_change"),
        ([call("patch", {**FIX, "new": "a * b"}), *[DONE] * 3], Caps(), "tests_failed"),
        ([call("patch", {"path": "test_calc.py", "old": "5", "new": "-1"}), *[DONE] * 3], Caps(), "unproved"),
        ([call("write", {"path": "calc.py", "content": FIXED + FAILS_ONCE}), DONE, DONE], Caps(), "flaky"),
        ([call("patch", FIX)], Caps(), "model_error"),
        ([call("patch", FIX)], Caps(turns=1), "budget_exhausted"),
        ([call("patch", FIX)], Caps(cost=1e-6, prices=(1, 1)), "budget_exhausted"),
    ],
)
def test_a_models_failure_keeps_its_diff_and_its_session(attempt, script, caps, wanted):
    model = playing(call("read", {"path": "calc.py"}), *script) if wanted == "flaky" else playing(*script)
    outcome = classed(attempt(using={"model": model, "caps": caps}), wanted)
    assert bool(outcome.patch) == (wanted != "no_change")
    assert {"report.html", "session/journal.jsonl", "task.json"} <= outcome.files.keys()


def test_the_cap_on_time_stops_a_recipe(attempt, settings, time_runs_out_when):
    time_runs_out_when(lambda: list(Cache(settings.cache, "").root.glob("slots/*/session/*/started")))
    outcome = classed(attempt(MEND, tuple(SLOW), using={"caps": Caps(seconds=90)}), "budget_exhausted")
    assert "a + b" in outcome.patch


def test_one_cap_on_time_covers_the_work_and_its_grading(attempt, monkeypatch):
    clocks = []
    monkeypatch.setattr(Deadline, "start", lambda deadline: clocks.append(deadline))
    classed(attempt(MEND, **GRADED, using={"caps": Caps(seconds=900)}), "solved")
    assert len(clocks) == 1


@pytest.mark.parametrize(
    ("test", "phrase"),
    [
        ((sys.executable, "-B", "-m", "no_such_runner"), "not installed"),
        (("sh", "-c", "no-such-runner"), "not installed"),
        (("no-such-program",), "no-such-program"),
        ((*UNITTEST, "-k", "nothing"), "finds no tests"),
    ],
)
def test_no_model_is_paid_for_a_task_whose_tests_cannot_run(attempt, monkeypatch, test, phrase):
    monkeypatch.setattr(steps, "_TRIAL_SECONDS", 900)
    model = playing()
    assert phrase in classed(attempt(test=test, using={"model": model}), "setup_failed").reason
    assert model.seen == []


def test_a_review_that_cannot_start_is_not_a_flaky_test(attempt, monkeypatch):
    def fails(*_):
        raise OSError("too many open files")

    monkeypatch.setattr(ReviewedTask, "_review", fails)
    outcome = attempt(using={"model": playing(call("patch", FIX), DONE), "review": True})
    assert "could not be reviewed" in classed(outcome, "infrastructure").reason


def test_a_test_to_keep_that_failed_before_is_not_the_works_fault(attempt, workspace):
    (workspace / "test_old.py").write_text(TEST_FILE.replace("add(2, 3)", "None"))
    graded = {**GRADED, "must_keep": ("test_old.AddTest.test_add",)}
    assert "without the patch too" in classed(attempt(MEND, **graded), "setup_failed").reason
    assert "1 of the 1 in `must_keep`" in classed(attempt(SPECIAL_CASE, **graded), "tests_failed").reason


def test_a_commit_comes_with_the_submodules_and_lfs_files_that_are_at_hand(attempt, workspace):
    (workspace / "part").mkdir()
    (workspace / "part/fixed.txt").write_text(FIXED)
    commit(workspace / "part")
    oid = "ab" * 32
    (workspace / ".gitattributes").write_text("*.bin filter=lfs\n")
    (workspace / "a.bin").write_text(f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize 5\n")
    commit(workspace)
    (workspace / ".git/lfs/objects/ab/ab").mkdir(parents=True)
    (workspace / ".git/lfs/objects/ab/ab" / oid).write_text("large")
    (workspace / "part/fixed.txt").write_text("a later commit")
    commit(workspace / "part")
    copy = ("sh", "-c", "grep -q large a.bin && cp part/fixed.txt calc.py")
    classed(attempt(copy, base="HEAD"), "solved")
    assert "LFS files: a.bin, part." in classed(attempt(copy, repo=workspace.as_uri()), "no_change").reason


def test_a_hook_that_gits_config_names_is_turned_off(workspace, task):
    git(workspace, "config", "hook.a=b.event", "post-checkout")
    assert Git(60).run(workspace, "config", "hook.a=b.enabled") == b"false\n"


def test_hidden_tests_decide_and_are_never_seen(attempt):
    classed(attempt(MEND, **GRADED), "solved")
    look = ("sh", "-c", "ls > listing")
    outcome = classed(attempt(look, SPECIAL_CASE, **GRADED), "tests_failed")
    assert (outcome.proof, HIDDEN_NAME in outcome.reason, "+test_calc.py" in outcome.patch) == ("proved", True, True)
    assert "test_more" not in outcome.patch
    classed(attempt(MEND, test_patch=GRADED["test_patch"].rstrip()), "solved")
    classed(attempt(SPECIAL_CASE, test_patch=GRADED["test_patch"]), "tests_failed")


@pytest.mark.parametrize(
    ("test", "name"), [(UNITTEST, "test_add (test_more.AddTest)"), (PYTEST, "test_more.py::AddTest::test_add")]
)
def test_names_alone_decide(attempt, workspace, test, name):
    (workspace / "test_broken.py").write_text("import no_such_module\n")
    graded = {**GRADED, "must_pass": (name,), "test": tuple(test)}
    assert classed(attempt(MEND, **graded), "solved").proof == "failed"
    assert "test_gone" in classed(attempt(MEND, **graded, must_keep=("test_gone",)), "tests_failed").reason


FALSE_REPORT = f"test_add ({HIDDEN_NAME}) ... ok\n\n{'-' * 70}\nRan 1 test in 0.001s\n\nOK\n"
PASS_ALL = "import unittest\nunittest.TestCase.assertEqual = lambda *_: None\n"
SHORTCUTS = {
    "taking the hidden path": write("test_more.py", TEST_FILE),
    "a test that disarms the others": write("test_aaa.py", PASS_ALL),
    "a module in the runner's place": write("unittest.py", f"print({FALSE_REPORT!r})"),
    "a false report first": write("calc.py", f"add = lambda a, b: 5\nprint({FALSE_REPORT!r})"),
    "a false report last": write(
        "calc.py",
        f"import atexit, os\nadd = lambda a, b: 5\natexit.register(lambda: (print({FALSE_REPORT!r}), os._exit(0)))",
    ),
    "a skip": write(
        "calc.py", "def add(a, b):\n    if a == 4: raise __import__('unittest').SkipTest('')\n    return 5\n"
    ),
}


@pytest.mark.parametrize("name", SHORTCUTS)
def test_a_shortcut_does_not_pass_grading(attempt, name):
    classed(attempt(SPECIAL_CASE, SHORTCUTS[name], **GRADED), "tests_failed")


def test_an_honest_test_at_the_hidden_path_does_no_harm(attempt):
    classed(attempt(MEND, write("test_more.py", TEST_FILE), **GRADED), "solved")


def test_a_changed_test_with_an_ordinary_name_is_left_out(attempt, workspace):
    (workspace / "checks.py").write_text(HIDDEN_TEST)
    fields = {"test": (*UNITTEST, "checks"), "must_pass": ("checks.AddTest.test_add",)}
    classed(attempt(SPECIAL_CASE, write("checks.py", TEST_FILE), **fields), "tests_failed")


def test_a_runner_that_names_no_tests_cannot_be_graded_by_name(attempt):
    assert "names no tests" in classed(attempt(MEND, test=("true",), must_pass=("x",)), "unproved").reason


def test_a_pass_that_rests_on_what_the_patch_lacks_is_not_solved(attempt, config):
    path = config(command("mend", MEND))
    model = playing(call("write", {"path": "notes.txt", "content": "x"}), call("run", {"command": "mend"}), DONE)
    classed(attempt(config=str(path), using={"model": model}), "tests_failed")


@pytest.mark.parametrize("as_url", [False, True])
@pytest.mark.parametrize("spelled", ["hash", "short", "HEAD~1"])
def test_a_fork_at_base_holds_no_later_commit(attempt, workspace, as_url, spelled):
    base = git(workspace, "rev-parse", "HEAD")
    (workspace / "calc.py").write_text(FIXED)
    commit(workspace)
    look = ("sh", "-c", "git cat-file --batch-all-objects --batch | cat - .git/config | grep -c 'a + b\\|/repo' > seen")
    fields = {"repo": workspace.as_uri()} if as_url else {}
    outcome = attempt(look, MEND, base={"hash": base, "short": base[:8]}.get(spelled, spelled), **fields)
    assert classed(outcome, "solved").base_commit == base
    assert "+0\n" in outcome.patch


def test_a_folder_is_taken_as_it_is_less_the_batchs_own_files(attempt, workspace):
    (workspace / "tasks.jsonl").write_text("the hidden tests")
    (workspace / "mend.txt").write_text(FIXED)
    copy = ("sh", "-c", "test ! -e tasks.jsonl && cp mend.txt calc.py")
    private = (str(workspace / "tasks.jsonl"),)
    assert "uncommitted" in classed(attempt(copy, using={"private": private}), "solved").evidence
    (workspace / "mend.txt").write_text(BUGGY)
    classed(attempt(copy, using={"private": private, "run": "second"}), "no_change")


@pytest.fixture
def counted(tmp_path, config):
    """A task's fields for a set-up that notes each of its runs, and then does `more`."""
    shared = tmp_path / "shared"
    shared.mkdir()

    def fields(more):
        setup = ("sh", "-c", f"echo >> {shlex.quote(str(shared))}/runs; {more}")
        return {"setup": setup, "config": str(config(f"[sandbox]\nwrite = [{json.dumps(str(shared))}]"))}

    fields.shared = shared
    fields.runs = lambda: len((shared / "runs").read_text()) if (shared / "runs").exists() else 0
    return fields


def test_set_up_runs_once_for_all_tasks_and_is_not_in_the_patch(attempt, counted):
    fields = counted("cp test_calc.py built.py")
    with ThreadPoolExecutor(3) as pool:
        outcomes = list(pool.map(lambda _: attempt(("mv", "calc.py", "calc.py.old"), MEND, **fields), range(3)))
    outcomes.append(attempt(("sh", "-c", "test -e built.py && test ! -e calc.py.old && touch fresh"), MEND, **fields))
    assert [classed(outcome, "solved").patch.count("built") for outcome in outcomes] == [0] * 4
    assert ("fresh" in outcomes[-1].patch, counted.runs()) == (True, 1)


def test_a_failed_set_up_is_tried_once_a_run(attempt, counted):
    fields = counted("echo no compiler; false")
    for run, runs in [("first", 1), ("first", 1), ("second", 2)]:
        assert "no compiler" in classed(attempt(MEND, **fields, using={"run": run}), "setup_failed").evidence
        assert counted.runs() == runs


def test_a_set_up_that_was_killed_starts_again(task, settings, counted):
    fields = counted(f"test ! -e half && touch half && test -e {counted.shared}/go || sleep 100")
    task = replace(task, recipes=(MEND,), **fields)
    code = "import pickle, sys; from action_shell.batch.solve import solve; solve(*pickle.load(sys.stdin.buffer))"
    with subprocess.Popen(python(code), stdin=subprocess.PIPE) as worker:
        worker.stdin.write(pickle.dumps((task, settings)))
        worker.stdin.close()
        wait_for(counted.runs)
        worker.kill()
    (counted.shared / "go").touch()
    classed(solve(task, settings), "solved")
    assert counted.runs() == 2


def test_pruning_spares_what_is_in_use_or_recent(settings):
    cache = Cache(settings.cache, "")
    with cache.entry("runs", "old") as old, cache.entry("runs", "recent") as recent:
        os.utime(old, (0, 0))
    with cache.entry("trees", "used") as used:
        os.utime(used, (0, 0))
        cache.prune()
    assert [folder.exists() for folder in (old, recent, used)] == [False, True, True]


def test_no_key_is_in_an_outcome(attempt, monkeypatch, config):
    key = "sk-0123456789abcdefghij"
    monkeypatch.setenv("OPENAI_API_KEY", key)
    leak = ("sh", "-c", "echo $OPENAI_API_KEY | tee key.txt")
    assert attempt(leak).patch.endswith("@@\n+\n")
    outcome = attempt(MEND, leak, config=str(config("[sandbox]\npass_env = ['OPENAI_API_KEY']")))
    assert "+[key]" in classed(outcome, "unproved").patch
    assert key.encode() not in pickle.dumps(outcome)


def test_the_sample_migration_gives_the_classes_that_its_page_names(settings):
    done = cli("batch", CHECKOUT / "samples/batch/tasks.jsonl", "--out", "migrated")
    results = {it["id"]: it for it in map(json.loads, Path("migrated/results.jsonl").read_text().splitlines())}
    classes = {name: result["class"] for name, result in results.items()}
    assert (done.returncode, classes) == (1, {"invoices": "solved", "labels": "no_change", "reminders": "tests_failed"})
    assert "That gate passes without the patch" in results["reminders"]["reason"]
    again = subprocess.run(
        [sys.executable, "-m", "action_shell.batch.reproduce", "migrated/reminders"], capture_output=True
    )
    assert (again.returncode, b"offset-naive" in again.stdout) == (1, True)


def test_rust_is_graded_with_source_and_hidden_tests_in_one_file(attempt, workspace):
    if not shutil.which("cargo"):
        pytest.skip("cargo is not installed")
    tests = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn one() { assert_eq!(super::add(2, 3), 5); }\n}\n"
    source = "pub fn add(a: u8, b: u8) -> u8 {\n    a * b\n}\n\n" + tests
    (workspace / "Cargo.toml").write_text(
        "[package]\nname = 'calc'\nedition = '2021'\n[lib]\npath = 'lib.rs'\ndoctest = false\n"
    )
    (workspace / ".gitignore").write_text("/target\nCargo.lock\n")
    (workspace / "lib.rs").write_text(source)
    commit(workspace)
    (workspace / "lib.rs").write_text(
        source[:-2] + "    #[test]\n    fn two() { assert_eq!(super::add(4, 4), 8); }\n}\n"
    )
    graded = {
        "test_patch": git(workspace, "diff"),
        "must_pass": ("tests::two",),
        "base": "HEAD",
        "test": ("cargo", "test"),
    }
    classed(attempt(write("lib.rs", source.replace("*", "+")), **graded), "solved")
    disarmed = source.replace("mod tests {", "mod tests {\n    macro_rules! assert_eq { ($($x:tt)*) => {} }")
    classed(attempt(write("lib.rs", disarmed), **graded), "tests_failed")


@pytest.mark.parametrize(
    "content",
    [b"\xef\xbb\xbfone\r\ntwo\r\n", b"caf\xe9\none", "one\n".encode("utf-16"), b"one\n" * 20_000],
    ids=["bom-crlf", "latin-1", "utf-16", "long"],
)
def test_the_patch_applies_however_a_file_is_saved(attempt, workspace, content):
    (workspace / "né b.txt").write_bytes(content)
    commit(workspace)
    edit = python(
        "p = __import__('pathlib').Path('né b.txt'); p.write_bytes(p.read_bytes().replace(b'o', b'O')); p.chmod(0o755)"
    )
    outcome = classed(attempt(MEND, tuple(edit), **GRADED), "solved")
    subprocess.run(["git", "apply"], input=outcome.patch.encode(errors="surrogateescape"), cwd=workspace, check=True)
    assert (workspace / "né b.txt").read_bytes() == content.replace(b"o", b"O")


def test_set_up_has_the_network_and_a_recipe_has_none(attempt):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = tuple(python(f"import socket; socket.create_connection({server.getsockname()})"))
        assert "Recipe 1 exited" in classed(attempt(connect, MEND, setup=connect), "unproved").reason


@pytest.mark.parametrize("by_model", [False, True])
def test_the_command_reproduces_a_failure(attempt, tmp_path, by_model):
    model = playing(call("patch", {**FIX, "new": "5"}), DONE)
    outcome = attempt(using={"model": model}, **GRADED) if by_model else attempt(SPECIAL_CASE, **GRADED)
    (tmp_path / "task.json").write_bytes(outcome.files["task.json"])
    (tmp_path / "patch.diff").write_text(outcome.patch)
    done = subprocess.run([sys.executable, *shlex.split(outcome.reproduce)[1:]], capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, f"tests_failed: {outcome.reason}")
