"""Downloads and sets up published projects. All of it is kept in the work folder, which has a HOME of its own."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from projects_list import Project

PYTHON_TOOLS = ("uv", "poetry")
NODE_TOOLS = ("pnpm@10", "@yarnpkg/cli-dist@4")
DEBIAN_PACKAGES = (
    "dpkg-dev cmake golang-go maven maven-debian-helper debhelper junit4 libsurefire-java "
    "libmaven-bundle-plugin-java libbuild-helper-maven-plugin-java"
)


class SetupError(Exception):
    pass


class Workshop:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        home = folder / "home"
        home.mkdir(parents=True, exist_ok=True)
        programs = [folder / "tools/programs", folder / "tools/node/node_modules/.bin"]
        self.env = {
            "CARGO_HOME": str(Path.home() / ".cargo"),
            "RUSTUP_HOME": str(Path.home() / ".rustup"),
            **{name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"},
            "HOME": str(home),
            "PATH": os.pathsep.join([*map(str, programs), os.environ["PATH"]]),
        }
        # Downloads come from the registry that the user has chosen.
        registry = subprocess.check_output(["npm", "config", "get", "registry"], text=True).strip()
        self.setup_env = {**self.env, "npm_config_registry": registry, "YARN_NPM_REGISTRY_SERVER": registry}

    def sh(self, line: str, folder: Path) -> None:
        done = subprocess.run(
            line, shell=True, cwd=folder, env=self.setup_env, stdin=subprocess.DEVNULL, capture_output=True, check=False
        )
        if done.returncode:
            raise SetupError(f"`{line}` failed:\n{(done.stdout + done.stderr).decode(errors='replace')[-1500:]}")

    def install_tools(self) -> None:
        listed = subprocess.run(["dpkg", "-s", *DEBIAN_PACKAGES.split()], capture_output=True, check=False)
        if listed.returncode:
            raise SetupError(f"Some of Debian's packages are missing. Run: apt-get install {DEBIAN_PACKAGES}")
        tools = self.folder / "tools"
        if (tools / "programs").exists():
            return
        tools.mkdir(exist_ok=True)
        self.sh(f"{sys.executable} -m venv python && python/bin/pip install -q {' '.join(PYTHON_TOOLS)}", tools)
        self.sh(f"npm install --prefix node --no-audit --no-fund {' '.join(NODE_TOOLS)}", tools)
        # As pipx does it: links on PATH, into an environment that is not.
        (tools / "programs").mkdir()
        for name in PYTHON_TOOLS:
            (tools / "programs" / name).symlink_to(tools / "python/bin" / name)

    def prepare(self, project: Project) -> Path:
        folder, ready = self.folder / project.name, self.folder / f"{project.name}.ready"
        recipe = f"{project.version}\n{project.setup}"
        if not ready.exists() or ready.read_text() != recipe:
            shutil.rmtree(folder, ignore_errors=True)
            with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
                self.sh(self._download_line(project), Path(scratch))
                (Path(scratch) / "source").rename(folder)
            self.sh(f"git init -q && {project.setup}", folder)
            ready.write_text(recipe)
        return folder

    def _download_line(self, project: Project) -> str:
        """A shell line that leaves the project in the folder `source`."""
        name, version = project.name, project.version
        unpack = "mkdir source && tar -xf *.t*gz -C source --strip-components 1 --no-same-owner"
        if project.registry == "pypi":
            pip = self.folder / "tools/python/bin/pip"
            return f"{pip} download -q --no-deps --no-binary {name} {name}=={version} && {unpack}"
        if project.registry == "npm":
            return f"npm pack {name}@{version} && {unpack}"
        if project.registry == "crates":
            return (
                f"cargo init -q --vcs none --lib --name scratch && cargo add -q {name}@={version} && "
                f"cargo vendor -q && mv vendor/{name} source"
            )
        return f"apt-get {self._apt_options()} source --download-only {name} && dpkg-source -x *.dsc source"

    def _apt_options(self) -> str:
        """Makes lists of source packages for the system's Debian mirror, without changing apt's own settings."""
        apt = self.folder / "apt"
        options = (
            f"-o Dir::Etc::SourceList={apt}/sources.list -o Dir::Etc::SourceParts=/dev/null "
            f"-o Dir::State::Lists={apt}/lists -o Dir::Cache={apt}"
        )
        if not list(apt.glob("lists/*Sources*")):
            (apt / "lists/partial").mkdir(parents=True, exist_ok=True)
            targets = "apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Label: Debian'"
            self.sh(f"{targets} | sort -u > sources.list && apt-get {options} update", apt)
        return options


def version_of(project: Project, folder: Path) -> str:
    if project.version:
        return project.version
    debian_version = (folder / "debian/changelog").read_text().split("(", 1)[1].split(")", 1)[0]
    return debian_version.rsplit("-", 1)[0].split("+")[0]
