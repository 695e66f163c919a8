"""The whole workbench on the sample project, with no key: `python samples/workbench.py`.

One agent plans, claims a folder, saves what it learns, and is killed halfway. A second is told nothing but to read
`brief`, and finishes. Both models are scripts, and all else is real. The work is done on a temporary copy.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Generator
from pathlib import Path
from typing import Any

from action_shell import Model, Result, Shell, Step, fork, run

Script = Generator[tuple[str, dict[str, Any]], str, None]
"""Yields a tool and its arguments, and is sent the result."""

RATES = "shipping/rates.py"
ADD_TEST, ROUND_UP = "Add a test for a parcel of one gram", "Round up in billed_kilos"
EDITS = {
    ADD_TEST: {
        "path": "tests/test_rates.py",
        "old": "    def test_whole_kilos",
        "new": "    def test_one_gram(self):\n        self.assertEqual(price(1), 570)\n\n    def test_whole_kilos",
    },
    ROUND_UP: {"path": RATES, "old": "grams // 1000", "new": "(grams + 999) // 1000"},
}
HALFWAY = "The first agent is halfway."


def first_agent() -> Script:
    yield plan({ADD_TEST: "in_progress", ROUND_UP: "pending"})
    yield "claim", {"paths": ["shipping", "tests"]}
    yield "read", {"path": RATES}
    yield "memory", {"op": "save", "name": "rounding", "text": "billed_kilos rounds down.", "cites": [f"{RATES}:9"]}
    yield "memory", {"op": "save", "name": "integers", "text": "Prices use integers only.", "decision": True}
    yield "patch", EDITS[ADD_TEST]
    yield "test", {}
    yield plan({ADD_TEST: "completed", ROUND_UP: "in_progress"})
    print(HALFWAY, flush=True)
    sys.stdin.read()  # until it is killed


def second_agent() -> Script:
    brief = yield "brief", {}
    left = [step for step in EDITS for line in brief.splitlines() if step in line and "[x]" not in line]
    yield "claim", {"paths": ["shipping"]}  # the first agent's claim died with it
    yield plan(dict.fromkeys(left, "pending"))
    for step in left:
        yield "patch", EDITS[step]
    if "stale" in (yield "memory", {"op": "list"}):  # the line that the fact cites has changed
        yield "memory", {"op": "save", "name": "rounding", "text": "billed_kilos rounds up.", "cites": [f"{RATES}:9"]}
    yield "test", {}
    yield plan(dict.fromkeys(left, "completed"))


def plan(statuses: dict[str, str]) -> tuple[str, dict[str, Any]]:
    return "plan", {"steps": [{"step": step, "status": status} for step, status in statuses.items()]}


def as_model(script: Script) -> Model:
    """Speaks OpenAI's chat format. Put `OpenAIModel(NAME)` or `AnthropicModel(NAME)` in its place to use a real one."""

    def model(messages: list[Any], tools: list[Any]) -> object:
        try:
            tool, arguments = next(script) if len(messages) == 1 else script.send(messages[-1]["content"])
        except StopIteration:
            return "Done."
        function = {"name": tool, "arguments": json.dumps(arguments)}
        return {"role": "assistant", "tool_calls": [{"type": "function", "function": function}]}

    return model


def open_shell(folder: Path, session: str) -> Shell:
    return Shell(folder / "project", enable="all", session=session, state_dir=folder / "state")


def work(folder: Path, session: str, task: str, script: Script) -> Result:
    with open_shell(folder, session) as shell:
        return run(shell, task, as_model(script), strict=True, on_step=show)


def show(step: Step) -> None:
    if step.event:
        lines = step.event.text.splitlines()
        shown = lines if step.tool in ("plan", "brief", "memory") else lines[:1]
        print(f"> {step.tool}", *(f"    {line}" for line in shown), sep="\n", flush=True)


def kill_the_first_agent_halfway(folder: Path) -> None:
    argv = [sys.executable, __file__, str(folder)]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as first:
        for line in first.stdout or ():
            print(line, end="")
            if line.strip() == HALFWAY:
                break
        else:
            sys.exit("The first agent ended too soon.")
        with open_shell(folder, "bystander") as shell:
            print("\nAnother shell tries to change a claimed file:", shell.call("patch", EDITS[ROUND_UP]).text)
        first.kill()
    # Its shell ends once it sees that the agent is gone, and resuming the session waits for that.
    open_shell(folder, "first").close()
    print("\nThe first agent was killed. A second one starts, with nothing but the brief.\n")


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        fork(Path(__file__).with_name("workspace"), folder / "project")
        kill_the_first_agent_halfway(folder)
        result = work(folder, "second", "Call `brief`, and finish the work that it describes.", second_agent())
    print(f"\n{result.state}, {result.proof}: {result.summary}\n{result.diff}")
    return 0 if result.state == "completed" else 1


if __name__ == "__main__":
    if sys.argv[1:]:
        work(Path(sys.argv[1]), "first", "Bill every kilo that is begun.", first_agent())
    else:
        sys.exit(main())
