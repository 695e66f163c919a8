"""Branches and pull requests, against a local bare repository and a stand-in for `gh`."""

import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from action_shell.batch.outcome import Outcome
from action_shell.batch.publish import daily_limit, description
from action_shell.batch.publish.branch import branch_name
from action_shell.batch.publish.publisher import Publisher
from action_shell.batch.task import BatchTask
from forge import Forge, commit, git
from support import BUGGY, FIXED

PATCH = "--- a/calc.py\n+++ b/calc.py\n@@ -1,2 +1,2 @@\n def add(a, b):\n-    return a - b\n+    return a + b\n"
BRANCH = "action-shell/sum"


@pytest.fixture(autouse=True)
def forge(workspace, tmp_path, monkeypatch):
    return Forge(workspace, tmp_path, monkeypatch)


@pytest.fixture
def publish(workspace, tmp_path):
    def once(id="sum", *, repo=workspace, patch=PATCH, at=None, base=None, text="Fix add", class_="solved", **options):
        task = BatchTask(id=id, repo=str(repo), task=text, base=base)
        at = at or git(workspace, "rev-parse", base or "HEAD")
        outcome = Outcome(id=id, class_=class_, patch=patch, base_commit=at, evidence="proved: 1 test passes")
        return Publisher(tmp_path / "clones", **options).publish(task, outcome)

    return once


def files(root):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in root.rglob("*") if path.is_file()}


def stored(repo, name):
    return subprocess.check_output(["git", "-C", repo, "cat-file", "blob", f"{BRANCH}:{name}"])


def test_a_branch_only_adds_to_the_repository(workspace, publish):
    base = git(workspace, "rev-parse", "HEAD")
    (workspace / "later.txt").write_text("later")
    commit(workspace)
    (workspace / "calc.py").write_text("staged")
    git(workspace, "add", "calc.py")
    before = files(workspace)

    done = publish(at=base)
    assert (done.error, done.branch, done.pull_request) == (None, BRANCH, None)
    assert git(workspace, "log", "-1", "--format=%H %P %an %s", BRANCH) == f"{done.commit} {base} Tester Fix add"
    assert stored(workspace, "calc.py").decode() == FIXED
    after = files(workspace)
    assert before.items() <= after.items()
    assert {path.relative_to(workspace / ".git").parts[0] for path in after.keys() - before} == {
        "objects",
        "refs",
        "logs",
    }
    git(workspace, "fsck", "--strict")


def test_nothing_that_the_checkout_configures_is_run(workspace, publish, forge, tmp_path, monkeypatch):
    trap = tmp_path / "trap"
    trap.write_text(f'#!/bin/sh\necho "$0" >> {tmp_path}/ran\n')
    trap.chmod(0o755)
    (workspace / ".git/hooks").mkdir(exist_ok=True)
    for hook in ("pre-commit", "commit-msg", "post-commit", "reference-transaction", "post-index-change", "pre-push"):
        (workspace / ".git/hooks" / hook).symlink_to(trap)
    (workspace / ".git/info").mkdir(exist_ok=True)
    (workspace / ".git/info/attributes").write_text("* filter=x diff=x\n")
    programs = "core.fsmonitor core.pager core.alternateRefsCommand filter.x.clean filter.x.smudge diff.x.textconv"
    for key in (*programs.split(), "gpg.program", "remote.origin.receivepack", "hook.x.command"):
        git(workspace, "config", key, str(trap))
    git(workspace, "config", "hook.x.event", "reference-transaction")
    git(workspace, "config", "commit.gpgsign", "true")
    git(workspace, "config", "remote.origin.mirror", "true")
    git(workspace, "config", "--global", "core.hooksPath", str(workspace / ".git/hooks"))
    git(forge.remote, "config", "core.hooksPath", "/dev/null")
    index = (workspace / ".git/index").read_bytes()
    monkeypatch.setenv("GIT_INDEX_FILE", str(workspace / ".git/index"))

    assert publish(pr=True).error is None
    assert not (tmp_path / "ran").exists()
    assert (workspace / ".git/index").read_bytes() == index


def test_doing_it_again_changes_nothing(publish, forge, monkeypatch):
    first = publish(pr=True)
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2001-01-01T00:00:00Z")
    assert publish(pr=True) == first
    assert len(forge.requests) == 1


def test_anothers_branch_is_left_alone(workspace, publish):
    git(workspace, "branch", BRANCH)
    assert "other work" in publish().error
    assert stored(workspace, "calc.py").decode() == BUGGY


def test_every_kind_of_change_is_committed(workspace, publish):
    for name in ("old name", "gone", "becomes-folder", "script"):
        (workspace / name).write_text(f"{name}\n" * 5)
    (workspace / ".gitignore").write_text("*.bin\n")
    base = commit(workspace)
    (workspace / "old name").rename(workspace / "né\tw")
    (workspace / "gone").unlink()
    (workspace / "becomes-folder").unlink()
    (workspace / "becomes-folder").mkdir()
    (workspace / "becomes-folder/[x]*").write_bytes(b"caf\xe9 \r\nno end")
    (workspace / "script").chmod(0o755)
    (workspace / "link").symlink_to("calc.py")
    (workspace / "data.bin").write_bytes(bytes(range(256)))
    git(workspace, "add", "--force", "data.bin")
    wanted = commit(workspace)
    patch = subprocess.check_output(["git", "-C", workspace, "diff", "--binary", base, wanted])

    assert publish(at=base, patch=patch.decode(errors="surrogateescape")).error is None
    assert git(workspace, "diff", "--name-only", wanted, BRANCH) == ""


def test_line_ends_are_stored_as_the_project_asks(workspace, publish):
    (workspace / ".gitattributes").write_text("*.py text eol=crlf\n")
    commit(workspace)
    lines = PATCH.splitlines(keepends=True)
    assert publish(patch="".join(lines[:3]) + "".join(lines[3:]).replace("\n", "\r\n")).error is None
    assert stored(workspace, "calc.py").decode() == FIXED


def test_a_file_that_needs_a_filter_is_refused(workspace, publish):
    (workspace / ".gitattributes").write_text("calc.py filter=crypt\n")
    commit(workspace)
    done = publish()
    assert done.branch is None
    assert "calc.py needs git's `crypt` filter" in done.error


@pytest.mark.parametrize("kind", ["shallow", "partial", "worktree", "url"])
def test_other_kinds_of_repository(workspace, publish, forge, tmp_path, kind):
    (workspace / "second").write_text("")
    commit(workspace)
    git(workspace, "push", "origin", "main")
    git(forge.remote, "config", "uploadpack.allowFilter", "true")
    url, repo = forge.remote.as_uri(), tmp_path / "other"
    if kind == "worktree":
        git(workspace, "worktree", "add", "--detach", repo)
    elif kind == "url":
        repo = url
    else:
        git(tmp_path, "clone", "--depth=1" if kind == "shallow" else "--filter=blob:none", url, repo)

    done = publish(repo=repo, pr=True)
    assert done.error is None
    assert git(done.repository, "rev-parse", BRANCH) == git(forge.remote, "rev-parse", BRANCH) == done.commit


def test_sha256_and_no_configured_author(publish, tmp_path):
    repo = tmp_path / "long-ids"
    git(tmp_path, "init", "--object-format=sha256", repo)
    (repo / "calc.py").write_text(BUGGY)
    base = commit(repo)
    git(repo, "config", "--global", "--remove-section", "user")
    assert publish(repo=repo, at=base).error is None
    assert git(repo, "log", "-1", "--format=%an", BRANCH) == "action-shell"


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"class_": "unproved"}, "only a solved task"),
        ({"at": "--all"}, "not the top of a git repository"),
        ({"at": "1" * 40}, "no longer has the base commit"),
        ({"patch": PATCH.replace("a - b", "a * b")}, "does not fit"),
        ({"repo": "/no/such/folder"}, "/no/such/folder"),
    ],
)
def test_what_cannot_be_committed_says_why(workspace, publish, forge, given, said):
    assert said in publish(pr=True, **given).error
    assert (git(workspace, "branch", "--list", "action-shell/*"), forge.branches(), forge.requests) == (
        "",
        ["main"],
        [],
    )


def test_any_id_gives_a_branch_name_of_its_own(tmp_path):
    ids = ["a b", "a-b", "a~b", ".a", "a.", "a..b", "a.lock", "@{x}", "日本", "中国", "-", "x" * 255, "x" * 254]
    names = {branch_name(id) for id in ids}
    assert len(names) == len(ids)
    for name in names:
        git(tmp_path, "check-ref-format", "--branch", name)
    assert branch_name("django__django-1.2") == "action-shell/django__django-1.2"


def test_a_draft_is_opened_with_the_proof(workspace, publish, forge):
    git(workspace, "tag", "-am", "private", "private")
    git(workspace, "config", "--global", "push.followTags", "true")
    main = git(forge.remote, "rev-parse", "main")
    done = publish(pr=True)
    [request] = forge.requests
    assert (done.error, done.pull_request) == (None, request["url"])
    assert (request["draft"], request["base"], request["headRefName"]) == (True, "main", BRANCH)
    assert (request["repo"], request["title"]) == (str(forge.remote), "Fix add")
    assert "proved: 1 test passes" in request["body"]
    assert git(forge.remote, "for-each-ref", "--format=%(objectname)").split() == [done.commit, main]


@pytest.mark.parametrize("base", ["release", "origin/release", None])
def test_the_base_is_the_tasks_branch_or_the_checked_out_one(workspace, publish, forge, base):
    git(workspace, "switch", "-c", "release")
    (workspace / "notes").write_text("")
    commit(workspace)
    git(workspace, "push", "origin", "release")
    assert publish(pr=True, base=base).error is None
    assert forge.requests[0]["base"] == "release"


def test_a_base_branch_that_has_moved_on_is_no_obstacle(publish, forge):
    newer = git(forge.remote, "commit-tree", "-p", "main", "-m", "newer", "main^{tree}")
    git(forge.remote, "update-ref", "refs/heads/main", newer)
    assert publish(pr=True).error is None


def test_unpushed_commits_are_not_made_public(workspace, publish, forge):
    (workspace / "private").write_text("")
    commit(workspace)
    done = publish(pr=True)
    assert "push them first" in done.error
    assert (done.branch, forge.branches()) == (BRANCH, ["main"])


@pytest.mark.parametrize("base", [None, f"origin/{BRANCH}"])
def test_a_remote_branch_is_never_moved_even_forwards(workspace, publish, forge, base):
    git(workspace, "push", "origin", f"main:refs/heads/{BRANCH}")
    assert ("base branch" if base else "other work") in publish(pr=True, base=base).error
    assert (stored(forge.remote, "calc.py").decode(), forge.requests) == (BUGGY, [])


@pytest.mark.parametrize("fault", ["list", "create", "answer"])
def test_a_failure_is_tried_again_and_opens_one_request(publish, forge, monkeypatch, fault):
    monkeypatch.setenv("GH_FAULT", fault)
    failed = publish(pr=True, max_prs=1)
    assert (failed.branch, failed.pull_request) == (BRANCH, None)
    assert "HTTP 502" in failed.error
    monkeypatch.delenv("GH_FAULT")
    assert publish(pr=True, max_prs=1).pull_request == forge.requests[0]["url"]
    assert len(forge.requests) == 1


def test_a_refused_push_says_why(publish, forge):
    git(forge.remote, "config", "receive.hideRefs", "refs/heads/action-shell")
    assert "`git push` failed" in publish(pr=True).error
    assert forge.requests == []


def test_no_remote_and_no_gh(workspace, publish, forge, monkeypatch):
    git(workspace, "remote", "remove", "origin")
    assert "no remote named `origin`" in publish(pr=True).error
    forge.uninstall_gh(monkeypatch)
    with pytest.raises(ValueError, match="`gh` program"):
        publish(pr=True)


def test_a_token_in_the_remotes_url_is_not_passed_on(workspace, publish, forge, monkeypatch):
    git(workspace, "remote", "set-url", "origin", "https://user:secret@forge.invalid/a/b")
    monkeypatch.setenv("GH_FAULT", "list")  # which echoes its arguments
    error = publish(pr=True).error
    assert "https://forge.invalid/a/b" in error
    assert "secret" not in error


def test_a_closed_request_is_not_opened_again(publish, forge, monkeypatch, tmp_path):
    url = publish(pr=True).pull_request
    git(forge.remote, "branch", "-D", BRANCH)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another-machine"))
    assert publish(pr=True).pull_request == url
    assert (len(forge.requests), forge.branches()) == (1, ["main"])


def test_five_a_day_even_at_once(publish, forge, monkeypatch):
    with ThreadPoolExecutor(7) as pool:
        done = list(pool.map(lambda n: publish(f"t{n}", pr=True), range(7)))
    held = [each for each in done if each.error]
    assert len(held) == 2
    assert all("--max-prs" in each.error and each.branch for each in held)
    assert (len(forge.requests), len(forge.branches())) == (5, 6)

    assert publish("raised", pr=True, max_prs=6).error is None
    tomorrow = time.time() + 24 * 3600 + 1
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert publish("tomorrow", pr=True).error is None


def test_the_limit_counts_other_machines_requests_but_not_forks(publish, forge, monkeypatch, tmp_path):
    publish("one", pr=True)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "second-machine"))
    assert "--max-prs" in publish("two", pr=True, max_prs=1).error
    forge.store.write_text(json.dumps([forge.requests[0] | {"isCrossRepository": True}]))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "third-machine"))
    assert publish("two", pr=True, max_prs=1).error is None


def test_one_repository_has_one_count_under_any_address():
    urls = ["https://t@forge.invalid/A/b.git", "git@forge.invalid:a/b", "ssh://git@forge.invalid:22/a/b/"]
    for url in [*urls, "https://forge.invalid/a/c"]:
        with daily_limit.daily_log(url):
            pass
    assert len(os.listdir("state/action-shell-pull-requests")) == 2


def test_a_tasks_text_stays_text():
    text = "\n# Fixes #1, GH-2 for @team [skip ci]\x1b\0\n````\n<img src=x> @all\n" + "x" * 100_000
    task = BatchTask(id="t", repo="/r", task=text)
    outcome = Outcome(id="t", class_="solved", evidence="```\nCloses #3")
    assert description.title(task) == "Fixes # 1, GH- 2 for @ team (skip ci)"
    assert description.title(replace(task, task=" ")) == "Solve t"
    body = description.body(task, outcome)
    assert "\n````text\n```\nCloses #3\n````\n" in body
    assert body.partition("## Task\n\n")[2].startswith("`````text\n")
    assert body.endswith("more characters]\n`````\n")
    assert "\0" not in body
    assert len(body) < 65_536
