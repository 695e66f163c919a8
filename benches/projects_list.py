"""The published projects whose suites are compared, and how a developer would set up and run each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Project:
    kind: str
    registry: str
    name: str
    # Debian's mirrors keep one version of a source package, so those have none here.
    version: str
    # Shell lines. `setup` runs once, with the network.
    setup: str
    direct: str
    # Whose summary `direct` prints.
    runner: str


def only(*tools: str) -> str:
    """Leaves out the linters and other development tools that the tests do not need."""
    keep = f"Object.entries(p.devDependencies).filter(([name]) => {list(tools)}.includes(name))"
    edit = f"p = require('./package.json'); p.devDependencies = Object.fromEntries({keep})"
    return f"node -e \"{edit}; fs.writeFileSync('package.json', JSON.stringify(p, null, 2))\""


PIP = "python3 -m venv .venv && .venv/bin/pip install -q -e . pytest"
UV = "uv sync -q --no-default-groups --group tests"
UV_ADD = "uv add -q --dev pytest freezegun"
POETRY = "poetry install -q --only main && poetry run pip install -q pytest pytest-mock"
MOCHA = only("mocha", "assume")
NPM = "npm install --ignore-scripts --no-audit --no-fund"
PNPM = "pnpm install --ignore-scripts"
YARN = "touch yarn.lock && yarn install"
CARGO = "cargo fetch -q"
CMAKE = "cmake -S . -B build -DCMAKE_BUILD_TYPE=Debug"
# Debian's helper points the project at the Java libraries that Debian ships, so that Maven needs no registry.
MAVEN = (
    "dh_auto_configure --buildsystem=maven && mkdir -p .mvn && "
    "printf '%s\\n' --offline -Dmaven.repo.local=debian/maven-repo > .mvn/maven.config"
)
PYTEST = ".venv/bin/python -m pytest"
CTEST = "cmake --build build && cd build && ctest"

PROJECTS = (
    Project("Python, pip", "pypi", "toolz", "1.0.0", PIP, PYTEST, "pytest"),
    Project("Python, pip", "pypi", "cachetools", "5.5.2", PIP, PYTEST, "pytest"),
    Project("Python, uv", "pypi", "itsdangerous", "2.2.0", UV_ADD, "uv run --no-sync pytest", "pytest"),
    Project("Python, uv", "pypi", "markupsafe", "3.0.3", UV, "uv run --no-sync pytest", "pytest"),
    Project("Python, Poetry", "pypi", "cleo", "2.1.0", POETRY, "poetry run pytest", "pytest"),
    Project("Python, Poetry", "pypi", "pastel", "0.2.1", POETRY, "poetry run pytest", "pytest"),
    Project("JavaScript, npm", "npm", "safe-regex", "2.1.1", f"{only('jest')} && {NPM}", "npm test", "jest"),
    Project("JavaScript, npm", "npm", "text-hex", "1.0.0", f"{MOCHA} && {NPM}", "npm test", "mocha"),
    Project("JavaScript, pnpm", "npm", "kuler", "2.0.0", f"{MOCHA} && {PNPM}", "pnpm test", "mocha"),
    Project("JavaScript, Yarn", "npm", "fn.name", "1.1.0", f"{MOCHA} && {YARN}", "yarn test", "mocha"),
    Project("Rust", "crates", "strsim", "0.11.1", CARGO, "cargo test --no-fail-fast", "cargo"),
    Project("Rust", "crates", "shlex", "1.3.0", CARGO, "cargo test --no-fail-fast", "cargo"),
    Project("Go", "debian", "golang-github-google-uuid", "", "true", "go test -v ./...", "go"),
    Project("Go", "debian", "golang-github-mitchellh-mapstructure", "", "true", "go test -v ./...", "go"),
    Project("C, CMake", "debian", "cjson", "", CMAKE, CTEST, "ctest"),
    Project("C, CMake", "debian", "libyaml", "", CMAKE, CTEST, "ctest"),
    Project("Java, Maven", "debian", "jackson-annotations", "", MAVEN, "mvn test", "maven"),
)
