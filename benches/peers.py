"""Installs what the benchmark measures, once, in benches/.work."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
WORK = PROJECT / "benches/.work"
SERVER = "@modelcontextprotocol/server-filesystem"


def action_shell(given: str | None) -> Path:
    if given:
        return Path(given).resolve()
    _run("cargo", "build", "--release", "--locked", cwd=PROJECT)
    return PROJECT / "target/release/action-shell"


def linux() -> Path:
    def install(folder: Path) -> None:
        _run("apt-get", "download", "linux-source-6.1", cwd=folder)
        [package] = folder.glob("*.deb")
        _run("dpkg-deb", "--extract", package, folder / "package")
        _run("tar", "--strip-components=1", "-xf", "package/usr/src/linux-source-6.1.tar.xz", cwd=folder)
        package.unlink()
        shutil.rmtree(folder / "package")
        # Debian adds a rule that ignores the whole source.
        rules = folder / ".gitignore"
        rules.write_text(rules.read_text().replace("\n/*\n", "\n"))

    return _installed("linux", install)


def tenth_of_linux() -> Path:
    def install(folder: Path) -> None:
        for name in sorted(files(linux()))[::10]:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(linux() / name, folder / name)

    return _installed("tenth", install)


def ripgrep() -> list[str]:
    """The command, with the options that make it choose the files that `search` does."""

    def install(folder: Path) -> None:
        if shutil.which("micromamba"):
            folder.rmdir()
            _run("micromamba", "create", "--yes", "--prefix", folder, "--channel", "conda-forge", "ripgrep=15")
        else:
            _run("cargo", "install", "ripgrep", "--version", "^15", "--locked", "--root", folder)

    rules = ["--hidden", "--no-require-git", "--no-ignore-parent", "--no-ignore-global"]
    return [str(_installed("ripgrep", install) / "bin/rg"), "--no-config", *rules]


def filesystem_server() -> Path:
    """The package's folder."""
    folder = _installed("server", lambda folder: _run("npm", "install", "--prefix", folder, SERVER))
    return folder / "node_modules" / SERVER


def files(tree: Path) -> list[str]:
    return subprocess.check_output([*ripgrep(), "--files"], cwd=tree, text=True).splitlines()


def _installed(name: str, install: Callable[[Path], None]) -> Path:
    """An install that was cut short is made again."""
    folder, partial = WORK / name, WORK / f"{name}.partial"
    if not folder.exists():
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        install(partial)
        partial.rename(folder)
    return folder


def _run(*argv: str | Path, cwd: Path | None = None) -> None:
    if not shutil.which(argv[0]):
        sys.exit(f"The benchmark needs {argv[0]}. Install it, and run this again.")
    subprocess.run(argv, cwd=cwd, check=True, stdout=sys.stderr)
