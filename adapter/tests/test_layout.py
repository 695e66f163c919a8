"""The package's layers, and its public names."""

import ast
import graphlib
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import action_shell

ROOT = Path(action_shell.__file__).parent
LAYERS = [
    "values",
    "providers",
    "client",
    "agent",
    "review",
    "runs",
    "batch",
    "cli",
    "__init__",
    "__main__",
]
RELEASED_NAMES = """
    AnthropicModel AsyncShell Caps Event OpenAIModel Result Shell ShellError Step ToolCall Usage
    repair run send tool_calls tool_results
"""


def import_graph() -> dict[str, set[str]]:
    """For each module, named as in `client.shell`, the modules of the package that it imports."""
    paths = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in ROOT.rglob("*.py")}
    graph: dict[str, set[str]] = {}
    for module, path in paths.items():
        package = ".".join(path.relative_to(ROOT.parent).parent.parts)
        names = set()
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                source = resolve_name("." * node.level + (node.module or ""), package)
                names |= {source, *(f"{source}.{alias.name}" for alias in node.names)}
        graph[module] = {other for other in paths if f"action_shell.{other}" in names}
    return graph


def layer(module: str) -> int:
    return LAYERS.index(module.partition(".")[0])


def test_no_module_imports_a_later_layer() -> None:
    graph = import_graph()
    assert {"values", "client.calls", "providers.wire"} <= graph["client.shell"]
    assert [(module, used) for module in graph for used in graph[module] if layer(used) > layer(module)] == []


def test_there_is_no_import_circle() -> None:
    graphlib.TopologicalSorter(import_graph()).prepare()


def test_the_released_names_are_still_public() -> None:
    assert set(RELEASED_NAMES.split()) <= set(action_shell.__all__) <= set(vars(action_shell))


def test_the_package_needs_only_the_standard_library() -> None:
    subprocess.run([sys.executable, "-S", "-c", "import action_shell.cli.main"], check=True)
