"""A batch's report.html."""

import json
import os
import re
import shutil
import subprocess
import tracemalloc
from html.parser import HTMLParser

import pytest

from action_shell.batch.page import page
from action_shell.batch.tally import BatchResult


def result(id, *attempts, **more):
    attempts = list(attempts or ["solved"])
    plain = {"id": id, "class": min(attempts), "attempts": attempts, "folder": f"{id}/attempt-1", "seconds": 1}
    return plain | more


def render(*results, name="out", tasks=None):
    tally = BatchResult(tasks or len(results), cost=sum(each.get("cost", 0) for each in results))
    for each in results:
        tally.add(each)
    return "".join(page(name, tally, results))


def elements(text):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(text)
    return found


def test_it_links_to_each_diff_and_session_and_loads_nothing():
    published = {"pull_request": "https://forge.invalid/pull/1"}
    found = elements(render(result("a #1?", files=["report.html"]), result("javascript:b", publication=published)))
    assert [attributes["href"] for _, attributes in found if "href" in attributes] == [
        "a%20%231%3F/patch.diff",
        "a%20%231%3F/result.json",
        "a%20%231%3F/attempt-1/report.html",
        "javascript%3Ab/patch.diff",
        "javascript%3Ab/result.json",
        "https://forge.invalid/pull/1",
    ]
    assert not any("src" in attributes for _, attributes in found)


def test_no_text_becomes_markup():
    def shape(text):
        shown = render(result(text, reason=text, publication={"error": text, "pull_request": text}), name=text)
        return [tag for tag, _ in elements(shown)], shown.encode().count(b"\n"), shown.count("<")

    assert shape('</script></title><!--"><img src=x>\n<td>\0\udcff') == shape("plain")


def test_the_figures_and_the_chart():
    results = [result("a", "solved", "unproved", cost=2), result("b", "flaky", "flaky"), result("c", "flaky", "flaky")]
    text = render(*results, tasks=4)
    figures = {label: value for value, label in re.findall(r"<li><b>(.*?)</b>([^<]*)", text)}
    assert figures == {
        "tasks": "4",
        "solved": "1",
        "not done": "1",
        "cost": "2.00",
        "pass@1": "16.7%",
        "pass@2": "33.3%",
    }
    assert re.findall(r'<span>(\w+)</span><i [^>]*width: (.*?)"', text) == [("solved", "33.3%"), ("flaky", "66.7%")]
    assert "1 of 2" in text
    assert "pass@" not in render(result("a"))
    assert "<b>3</b>not done" in render(tasks=3)


def test_many_rows_are_never_all_in_memory():
    tally, count = BatchResult(10_000), 0
    tracemalloc.start()
    try:
        for piece in page("out", tally, (result(f"task-{n}", reason="x" * 200) for n in range(tally.tasks))):
            count += piece.count("<tr><td>")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == tally.tasks + 100  # the first page is there for a browser without scripts too
    assert peak < 1 << 20


CLICKS = """<script>
const seen = [], note = () => seen.push([byId("range").textContent, body.rows[0]?.cells[0].textContent ?? null]);
const [task, , , time] = document.querySelectorAll("th button");
for (const button of [task, task, byId("next"), time]) { button.click(); note(); }
for (const [id, value] of [["find", "A<B"], ["class", "solved"]]) { byId(id).value = value; filter(); note(); }
document.title = JSON.stringify(seen);
</script>"""
BROWSER = """chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --no-sandbox --dump-dom"""


@pytest.mark.skipif(not (shutil.which("chromium") or os.environ.get("ACTION_SHELL_NO_SKIP")), reason="needs chromium")
def test_a_browser_sorts_pages_and_filters_every_row(tmp_path):
    text = render(*(result(f"t{n}", seconds=200 - n) for n in range(2, 150)), result("t1", "flaky", reason="a<b"))
    # The page's policy lets only its own script run, so the clicks are allowed by name.
    text = text.replace("script-src ", "script-src 'nonce-test' ") + CLICKS.replace("<script", "<script nonce=test")
    (tmp_path / "page.html").write_text(text)
    argv = [*BROWSER.split(), f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "page.html").as_uri()]
    shown = subprocess.run(argv, capture_output=True, text=True, timeout=100).stdout
    assert json.loads(re.search("<title>(.*)</title>", shown)[1]) == [
        ["1 to 100 of 149", "t1"],
        ["1 to 100 of 149", "t149"],
        ["101 to 149 of 149", "t49"],
        ["1 to 100 of 149", "t1"],
        ["1 to 1 of 1", "t1"],
        ["No task matches", None],
    ]
