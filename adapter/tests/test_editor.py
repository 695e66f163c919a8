import pytest

from support import FIXED

TOOL = "str_replace_based_edit_tool"


def test_view_numbers_a_file_or_a_range_and_lists_a_folder(shell, workspace):
    (workspace / "docs").mkdir()
    (workspace / "docs/a.txt").write_text("one\ntwo\nthree\n")

    def view(path, **more):
        return shell.call(TOOL, {"command": "view", "path": path, **more}).output

    def read(**more):
        return shell.call("read", {"path": "docs/a.txt", "numbers": True, **more}).output

    assert view(str(workspace / "docs/a.txt")) == read()
    assert view("docs/a.txt", view_range=[2, 2]) == read(line=2, lines=1)
    assert view("docs/a.txt", view_range=[2, -1]) == read(line=2)
    assert "docs/a.txt" in view(".").splitlines()


def test_str_replace_must_match_once(shell, workspace):
    edit = {"command": "str_replace", "path": "calc.py"}
    assert shell.call(TOOL, {**edit, "old_str": "a", "new_str": "x"}).code == "ambiguous"
    assert shell.call(TOOL, {**edit, "old_str": "a - b", "new_str": "a + b"}).ok
    assert (workspace / "calc.py").read_text() == FIXED


def test_create_replaces_only_what_was_viewed(shell, workspace):
    create = {"command": "create", "path": "calc.py", "file_text": FIXED}
    assert shell.call(TOOL, create).code == "exists"
    assert shell.call(TOOL, {"command": "view", "path": "calc.py"}).ok
    assert shell.call(TOOL, create).ok
    assert (workspace / "calc.py").read_text() == FIXED


@pytest.mark.parametrize(
    ("before", "line", "text", "after"),
    [
        (b"a\nb\n", 0, "x\n", b"x\na\nb\n"),
        (b"a\nb\n", 1, "x\n\ny", b"a\nx\n\ny\nb\n"),
        (b"a\nb\n", "2", "x\n", b"a\nb\nx\n"),
        (b"a\nb\n", 1, "\n", b"a\n\nb\n"),
        (b"a\nb", 2, "x\n", b"a\nb\nx"),
        (b"", 0, "x\n", b"x\n"),
        (b"a\r\nb\r\n", 1, "x\n", b"a\r\nx\r\nb\r\n"),
        (
            b"a\n",
            1,
            "++ b/other\n@@ -1 +1 @@\x0c\n*** Begin Patch\n",
            b"a\n++ b/other\n@@ -1 +1 @@\x0c\n*** Begin Patch\n",
        ),
    ],
)
def test_insert_goes_after_the_line(shell, workspace, before, line, text, after):
    (workspace / "f").write_bytes(before)
    event = shell.call(TOOL, {"command": "insert", "path": "f", "insert_line": line, "insert_text": text})
    assert event.ok, event.text
    assert (workspace / "f").read_bytes() == after


@pytest.mark.parametrize("name", ["a/b.txt", "b/b.txt", 'é "q"\t\\.txt', "x\n+++ y"])
@pytest.mark.parametrize("absolute", [False, True])
def test_insert_takes_any_name(shell, workspace, name, absolute):
    file = workspace / name
    file.parent.mkdir(exist_ok=True)
    file.write_text("a\n")
    path = str(file) if absolute else name
    event = shell.call(TOOL, {"command": "insert", "path": path, "insert_line": 1, "new_str": "b"})
    assert event.ok, event.text
    assert file.read_text() == "a\nb\n"


@pytest.mark.parametrize(
    "arguments",
    [
        "[",
        {"command": "undo_edit", "path": "calc.py"},
        {"command": ["view"]},
        {"command": "view", "path": "calc.py", "view_range": [2, 1]},
        {"command": "view", "path": "calc.py", "view_range": 3},
        {"command": "view", "path": "calc.py", "colour": True},
        {"command": "create", "path": "new.py"},
        {"command": "str_replace", "path": "calc.py", "old_str": "a - b"},
        {"command": "insert", "path": "calc.py", "insert_text": "x"},
        {"command": "insert", "path": "calc.py", "insert_line": 99, "insert_text": "x"},
        {"command": "insert", "path": "missing.py", "insert_line": 0, "insert_text": "x"},
        {"command": "insert", "path": "../outside", "insert_line": 0, "insert_text": "x"},
    ],
    ids=str,
)
def test_a_mistake_changes_nothing(shell, arguments):
    assert not shell.call(TOOL, arguments).ok
    assert shell.host("diff").data["files"] == []
