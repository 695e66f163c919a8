"""A bare repository as a workspace's `origin`. Run as a program, this file is the stand-in for `gh`."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path


def git(folder, *words):
    return subprocess.run(["git", "-C", folder, *words], check=True, capture_output=True, text=True).stdout.strip()


def commit(folder):
    git(folder, "add", "--all")
    git(folder, "commit", "-m", "Work")
    return git(folder, "rev-parse", "HEAD")


class Forge:
    def __init__(self, workspace, folder, monkeypatch):
        self.remote, self.store, self._bin = folder / "remote.git", folder / "requests.json", folder / "bin"
        (folder / "gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.com\n")
        self.store.write_text("[]")
        self._bin.mkdir()
        (self._bin / "git").symlink_to(shutil.which("git"))
        (self._bin / "gh").write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "{__file__}" "{self.store}" "$@"\n')
        (self._bin / "gh").chmod(0o755)
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(folder / "gitconfig"))
        monkeypatch.setenv("PATH", str(self._bin), prepend=os.pathsep)
        git(workspace, "init", "--initial-branch=main")
        commit(workspace)
        git(folder, "clone", "--bare", workspace, self.remote)
        git(workspace, "remote", "add", "origin", "../remote.git")

    @property
    def requests(self):
        return json.loads(self.store.read_text())

    def branches(self):
        return git(self.remote, "branch", "--format=%(refname:short)").split()

    def uninstall_gh(self, monkeypatch):
        (self._bin / "gh").unlink()
        monkeypatch.setenv("PATH", str(self._bin))


def gh(store, group, verb, *words):
    """GH_FAULT makes `list` or `create` fail, or loses the `answer` to a `create` that worked."""
    if (group, verb) == ("auth", "setup-git"):
        return
    parser = argparse.ArgumentParser()
    for name in {"list": "repo state limit head json", "create": "repo base head title body"}[verb].split():
        parser.add_argument(f"--{name}")
    parser.add_argument("--draft", action="store_true")
    given, requests = parser.parse_args(words), json.loads(Path(store).read_text())
    fault, failure = os.environ.get("GH_FAULT"), f"HTTP 502 for {group} {verb} at {given.repo}"
    if fault == verb:
        sys.exit(failure)
    if verb == "list":
        chosen = [each for each in requests if given.head in (None, each["headRefName"])]
        print(json.dumps([{key: each[key] for key in given.json.split(",")} for each in chosen]))
        return
    git(given.repo.removeprefix("file://"), "rev-parse", given.head, given.base)
    url, now = f"https://forge.invalid/pull/{len(requests) + 1}", time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    requests.append(
        {**vars(given), "url": url, "headRefName": given.head, "createdAt": now, "isCrossRepository": False}
    )
    Path(store).write_text(json.dumps(requests))
    if fault == "answer":
        sys.exit(failure)
    print(url)


if __name__ == "__main__":
    gh(*sys.argv[1:])
