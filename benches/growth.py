"""How time and memory grow with the tree, and with the length of a session."""

import random
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean, median

import peers
from clients import shell
from figures import MIB, progress, size, span, table
from queries import FIRST, WITH_A_LITERAL


def measure(binary: Path, requests: int, sections: list[str]) -> None:
    progress("growth with the tree")
    heads = ("Files", "Text", "First search", "Index ready", "Later searches", "Peak memory")
    rows = [_tree(binary, tree) for tree in (peers.tenth_of_linux(), peers.linux())]
    sections.append(table("Ten times the files", heads, rows))
    progress("a long session")
    heads = ("Requests so far", "`read`", "`list`", "`search`", "Memory")
    sections.append(table("A long session", heads, _long_session(binary, requests)))


def _tree(binary: Path, tree: Path) -> list[str]:
    sizes = [(tree / name).stat().st_size for name in peers.files(tree)]
    with shell(binary, tree, "--max-output", str(MIB), "--no-index") as server:
        server.act("search", **FIRST.arguments())  # Warms the page cache.
    with shell(binary, tree, "--max-output", str(MIB)) as server:
        first, ready = server.act("search", **FIRST.arguments())[0], server.wait_for_index()
        later = geometric_mean(server.act("search", **query.arguments())[0] for query in WITH_A_LITERAL)
        return [f"{len(sizes):,}", size(sum(sizes)), span(first), span(ready), span(later), size(server.peak_memory())]


def _long_session(binary: Path, requests: int) -> list[list[str]]:
    """Of each 100 requests one is a search and four are lists. Before each search, a file is written from outside."""
    tree, choose = peers.tenth_of_linux(), random.Random(1).choice
    files = [name for name in sorted(peers.files(tree)) if name.endswith(".c")]
    rows, times = [], defaultdict[str, list[float]](list)
    with shell(binary, tree) as server:
        server.act("search", **FIRST.arguments())
        server.wait_for_index()
        for count in range(1, requests + 1):
            name = choose(files)
            if count % 100 == 0:
                with (tree / name).open("r+b") as file:
                    start = file.read(1)
                    file.seek(0)
                    file.write(start)
                times["search"].append(server.act("search", pattern=f"absent_symbol_{count}")[0])
            elif count % 20 == 0:
                times["list"].append(server.act("list", path=str(Path(name).parent))[0])
            else:
                times["read"].append(server.act("read", path=name, lines=2)[0])
            if count in (requests // 100, requests // 10, requests // 2, requests):
                medians = [span(median(times.pop(tool))) for tool in ("read", "list", "search")]
                rows.append([f"{count:,}", *medians, size(server.memory())])
    return rows
