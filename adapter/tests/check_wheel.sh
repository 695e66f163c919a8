#!/bin/sh
# Builds the wheel, installs it away from the checkout, and runs the samples with it.
# Usage: check_wheel.sh [REQUIREMENT]   checks that instead, such as a built wheel or git+file:///path/to/repo
set -eu
checkout=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset ACTION_SHELL PYTHONPATH

"${PYTHON:-python3}" -m venv "$scratch/venv"
python="$scratch/venv/bin/python" # never activated, so the binary is not on PATH
export PIP_DISABLE_PIP_VERSION_CHECK=1
if [ $# -eq 0 ]; then
    "$python" -m pip wheel --quiet --no-deps --wheel-dir "$scratch/dist" "$checkout"
    set -- "$scratch"/dist/*.whl
fi
"$python" -m pip install --quiet "$1"

cp -R "$checkout/samples" "$scratch/samples"
cd "$scratch"
export XDG_STATE_HOME="$scratch/state"
"$python" -m action_shell send samples/workspace samples/requests.jsonl --out sent.json >/dev/null
"$python" -m action_shell repair samples/workspace samples/proposals.json --copy-to copy --quiet
"$python" - <<'CHECK'
import json
from importlib import metadata

events = json.load(open("sent.json"))["events"]
statuses = [event["data"]["status"] for event in events if "status" in event.get("data", {})]
assert statuses == ["failed", "passed"], statuses

files = [str(file) for file in metadata.files("action-shell") if ".dist-info" not in str(file)]
assert "action_shell/py.typed" in files, files
assert [file.rpartition("/")[2] for file in files if not file.startswith("action_shell/")] == ["action-shell"], files
assert all("extra ==" in need for need in metadata.requires("action-shell"))
print("The installed package runs the samples.")
CHECK
