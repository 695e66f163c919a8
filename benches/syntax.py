"""How well outlines and syntax checks do on published sources, through the binary.

    python benches/syntax.py BINARY LANGUAGE=FOLDER[,FOLDER...] ... [--files 300] [--seed 1] [--verbose]

It needs Pygments, PyYAML, ctags, and node with `typescript` on NODE_PATH.
For a sample of each language's files, it gives three shares:

found    Functions, classes and other types that a reference reports (Python's `ast`, the TypeScript compiler for
         JavaScript and TypeScript, or else Universal Ctags), and that `search` with `definitions` gives on
         the same line.
alarms   Files for which `write`, as a new file, reports a syntax error. Python files must compile, data files must
         load, and the rest are taken to be valid because they were published.
caught   Slips for which `write` over the valid file reports one. Each file gets one dropped bracket, chosen among those
         that Pygments finds outside comments, strings and directives. Python also gets one line that loses an indent,
         if `compile` then refuses it.
"""

import argparse
import ast
import functools
import json
import random
import subprocess
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomllib
import yaml
from pygments.lexers import get_lexer_by_name
from pygments.token import Operator, Punctuation

# Each language's extensions, and its name and kinds in ctags.
LANGUAGES = {
    "python": (".py", "", ""),
    "rust": (".rs", "Rust", "function method struct enum interface typedef macro"),
    "javascript": (".js .mjs .cjs", "", ""),
    "typescript": (".ts", "", ""),
    "tsx": (".tsx", "", ""),
    "go": (".go", "Go", "func struct interface type talias"),
    "java": (".java", "Java", "method class interface enum annotation"),
    "c": (".c .h", "C", "function struct union enum typedef macro"),
    "cpp": (".cc .cpp .hpp .h .tcc", "C++", "function class struct union enum typedef macro"),
    "json": (".json", "", ""),
    "toml": (".toml", "", ""),
    "yaml": (".yaml .yml", "", ""),
}
LOADERS = {
    "python": lambda text: compile(text, "", "exec", dont_inherit=True),
    "json": json.loads,
    "toml": tomllib.loads,
    "yaml": lambda text: list(yaml.compose_all(text, yaml.CSafeLoader)),
}
# These hold files that are invalid on purpose.
LEFT_OUT = {"testdata", "fixtures", "ui"}
FILE_BYTES = range(200, 100_000)

# Given a path on each line, prints the line and name of each function, method, class and type.
TYPESCRIPT = """
const ts = require("typescript");
require("readline").createInterface({ input: process.stdin }).on("line", (path) => {
  const file = ts.createSourceFile(path, ts.sys.readFile(path), ts.ScriptTarget.Latest), found = [];
  const isFunction = (node) => node && (ts.isArrowFunction(node) || ts.isFunctionExpression(node));
  const isType = (node) => ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node);
  (function visit(node) {
    const defines = ts.isFunctionLike(node) || ts.isClassLike(node) || ts.isEnumDeclaration(node) || isType(node);
    const holds = isFunction(node.initializer) && !ts.isParameter(node) && !ts.isBindingElement(node);
    if (node.name && (defines || holds)) {
      found.push([file.getLineAndCharacterOfPosition(node.name.getStart(file)).line + 1, node.name.getText(file)]);
    }
    ts.forEachChild(node, visit);
  })(file);
  console.log(JSON.stringify(found));
});
"""


class Shell:
    def __init__(self, binary: str, folder: Path) -> None:
        self.workspace = folder / "workspace"
        self.workspace.mkdir()
        limits = ["--limit", "1000000", "--max-output", "1000000"]
        command = [binary, str(self.workspace), "--state-dir", str(folder / "state"), *limits]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.sent = 0

    def call(self, tool: str, **arguments: object) -> dict[str, Any]:
        assert self.process.stdin
        assert self.process.stdout
        self.sent += 1
        print(json.dumps({"id": self.sent, "tool": tool, "arguments": arguments}), file=self.process.stdin, flush=True)
        event: dict[str, Any] = json.loads(self.process.stdout.readline())
        assert event["kind"] == "ok", event
        return event

    def errors(self, name: str, text: str) -> list[dict[str, Any]]:
        return list(self.call("write", path=name, content=text, overwrite=True)["data"].get("syntax_errors", []))


def loads(language: str, text: str) -> bool | None:
    """None if there is no loader to ask."""
    if language not in LOADERS:
        return None
    try:
        LOADERS[language](text)
    except (SyntaxError, ValueError, yaml.YAMLError):
        return False
    return True


def sample(language: str, folders: list[str], count: int, rng: random.Random) -> Iterator[tuple[Path, str]]:
    extensions = LANGUAGES[language][0].split()
    paths = sorted(path for folder in folders for end in extensions for path in Path(folder).rglob(f"*{end}"))
    rng.shuffle(paths)
    for path in paths:
        if count and path.is_file() and path.stat().st_size in FILE_BYTES and not LEFT_OUT & set(path.parts):
            text = path.read_text("utf-8-sig", errors="replace")
            if loads(language, text) is not False:
                count -= 1
                yield path, text


@functools.cache
def typescript() -> subprocess.Popen[str]:
    return subprocess.Popen(["node", "-e", TYPESCRIPT], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def reference(language: str, path: Path, text: str) -> set[tuple[int, str]]:
    if language == "python":
        kinds = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
        return {(node.lineno, node.name) for node in ast.walk(ast.parse(text)) if isinstance(node, kinds)}
    if language in ("javascript", "typescript", "tsx"):
        compiler = typescript()
        assert compiler.stdin
        assert compiler.stdout
        print(path, file=compiler.stdin, flush=True)
        return {(line, name) for line, name in json.loads(compiler.stdout.readline())}
    _, name, wanted = LANGUAGES[language]
    if not name:
        return set()
    command = ["ctags", f"--language-force={name}", "--output-format=json", "--fields=+n", "--extras=-{anonymous}"]
    printed = subprocess.run([*command, "-o", "-", path], capture_output=True, text=True, errors="replace").stdout
    tags = map(json.loads, printed.splitlines())
    return {(tag["line"], tag["name"]) for tag in tags if tag.get("kind") in wanted.split()}


def slips(language: str, text: str, rng: random.Random) -> Iterator[tuple[str, int, str]]:
    """Each slip's kind and offset, and the text with it."""
    tokens = get_lexer_by_name(language).get_tokens_unprocessed(text)
    signs = ((start, value) for start, kind, value in tokens if kind in Punctuation or kind in Operator)
    brackets = [start + at for start, value in signs for at, sign in enumerate(value) if sign in "()[]{}"]
    if brackets:
        at = rng.choice(brackets)
        if text[at] in "()[]{}" and not loads(language, text[:at] + text[at + 1 :]):
            yield "bracket", at, text[:at] + text[at + 1 :]
    if language == "python":
        indented = [at + 1 for at in range(len(text)) if text.startswith("\n    ", at)]
        for at in rng.sample(indented, min(len(indented), 20)):
            if not loads(language, text[:at] + text[at + 4 :]):
                yield "indent", at, text[:at] + text[at + 4 :]
                break


def measure(shell: Shell, language: str, folders: list[str], options: argparse.Namespace) -> Counter[str]:
    rng, counts = random.Random(options.seed), Counter[str]()
    tell = print if options.verbose else lambda *words: None
    for path, text in sample(language, folders, options.files, rng):
        counts["files"] += 1
        name = f"{language}{counts['files']}{path.suffix}"
        if errors := shell.errors(name, text):
            counts["alarms"] += 1
            tell("alarm", path, errors[0]["line"], errors[0]["message"], text.split("\n")[errors[0]["line"] - 1][:120])
        if wanted := reference(language, shell.workspace / name, text):
            output = shell.call("search", path=name, pattern=".", regex=True, definitions=True, max=100_000)["output"]
            lines = {int(line.split(":")[0]) for line in output.split("\n") if line}
            missed = sorted((line, word) for line, word in wanted if line not in lines)
            counts.update(definitions=len(wanted), found=len(wanted) - len(missed))
            for line, word in missed[:2]:
                tell("missed", len(missed), f"{path}:{line}", word, text.split("\n")[line - 1][:120])
        for kind, at, broken in slips(language, text, rng):
            (shell.workspace / name).write_text(text)
            errors, line = shell.errors(name, broken), text.count("\n", 0, at) + 1
            counts.update({kind: 1, f"{kind} caught": bool(errors)})
            if not errors:
                tell("uncaught", kind, f"{path}:{line}", broken.split("\n")[line - 1][:120])
        (shell.workspace / name).unlink()
    return counts


def share(part: int, whole: int) -> str:
    return f"{part / whole:.1%} of {whole:,}" if whole else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("sources", nargs="+", metavar="LANGUAGE=FOLDERS")
    parser.add_argument("--files", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="name each miss and each false alarm")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Language | Definitions found | False alarms | Dropped brackets caught | Lost indents caught |")
    with tempfile.TemporaryDirectory() as folder:
        shell = Shell(options.binary, Path(folder))
        for language, folders in (source.split("=") for source in options.sources):
            counts = measure(shell, language, folders.split(","), options)
            cells = [
                language,
                share(counts["found"], counts["definitions"]),
                f"{counts['alarms']} of {counts['files']}",
            ]
            cells += [share(counts[f"{kind} caught"], counts[kind]) for kind in ("bracket", "indent")]
            print(f"| {' | '.join(cells)} |", flush=True)
        shell.process.communicate()


if __name__ == "__main__":
    main()
