"""The review's samples, and its SARIF against the OASIS schema, as the crate serde-sarif 0.8.0 ships it."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import jsonschema
import pytest

from support import CHECKOUT, read_json

SCHEMA = json.loads(Path(__file__).with_name("sarif-2.1.0.schema.json").read_text())


@pytest.fixture(autouse=True)
def _scratch_samples(tmp_path):
    shutil.copytree(CHECKOUT / "samples/review", tmp_path / "samples/review")


def valid_run(binary, *words, diff):
    argv = [binary, "review", "--diff", "-", "--sarif", "r.sarif", *words]
    subprocess.run(argv, input=diff.encode(), check=True, capture_output=True)
    sarif = read_json("r.sarif")
    jsonschema.validate(sarif, SCHEMA)
    [run] = sarif["runs"]
    return run


@pytest.mark.parametrize("page", ["README.md", "docs/review.md"])
def test_the_example_runs(binary, page):
    [script] = re.findall(r"<!-- tested: review -->\s*```sh\n(.*?)^```", (CHECKOUT / page).read_text(), re.S | re.M)
    reports = []
    for line in script.splitlines():
        words = line.removeprefix("action-shell ").split()
        reports.append(json.loads(subprocess.run([binary, *words], check=True, capture_output=True).stdout))
    assert [[finding["rule"] for finding in report["findings"]] for report in reports] == [
        ["dynamic-eval", "tls-disabled", "empty-catch"],
        ["code-injection", "no-timeout"],
    ]
    assert reports[1]["reasons"][0] == "line 14 is not an added line; the quote is on added line 12"


def test_the_detectors_sarif_is_valid(binary):
    assert len(valid_run(binary, diff=Path("samples/review/change.diff").read_text())["results"]) == 3
    assert valid_run(binary, diff="")["results"] == []


def test_the_sarif_of_odd_candidates_is_valid(binary):
    odd = {"file": "é #1.py", "line": 1, "quote": "😀b", "rule": "a b", "severity": "low", "message": "", "tags": 7}
    Path("c.json").write_text(json.dumps([odd, odd | {"rule": "c", "message": "[a](b)", "confidence": 0.5}]))
    diff = "--- /dev/null\n+++ b/é #1.py\n@@ -0,0 +1 @@\n+😀a😀b\n"
    run = valid_run(binary, "--candidates", "c.json", "--note", "Tests were not read.", diff=diff)
    assert run["results"][0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "%C3%A9%20%231.py"},
        "region": {"startLine": 1, "startColumn": 4, "endLine": 1, "endColumn": 7},
    }
    assert [result["message"]["text"] for result in run["results"]] == ["a b", r"\[a\](b)"]
    assert run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"] == "Tests were not read."
