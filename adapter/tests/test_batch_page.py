"""A batch's report.html."""

import re
import tracemalloc
from html.parser import HTMLParser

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
    assert re.findall(r'<span>(\w+)</span><i [^>]*width: (.*?)"', text) == [("solved", "50.0%"), ("flaky", "100.0%")]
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
