"""The libraries that Loregate runs on, installed from pinned requirements into the cache.

The core is a virtual environment that the launcher builds through `main`, before any library
exists. Each extra is a folder of its own, added to `sys.path` by `require`. Both are built under a
fresh name and published by one symlink, so a killed build is never mistaken for a finished one.
"""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from vault import posix, sandbox
from vault.errors import LoreError
from vault.files import write_atomic
from vault.locks import Busy, locked
from vault.machine import CODE_ROOT, cache_dir

REQUIREMENTS = CODE_ROOT / "requirements"
_BUILD_SECONDS = 1800

Command = tuple[str | Path, ...]


def require(extra: str) -> None:
    """Make the libraries of requirements/<extra>.txt importable, installing them on first use."""
    if not is_available(extra):
        _publish(_extra_folder(extra), lambda folder: _build_extra(extra, folder), Path.is_dir)
    if _extra_folder(extra).is_dir() and str(_extra_folder(extra)) not in sys.path:
        sys.path.append(str(_extra_folder(extra)))


def is_available(extra: str) -> bool:
    """Return whether `require` would return without installing anything."""
    if _extra_folder(extra).is_dir():
        return True
    wanted = re.findall(r"^\w[\w.-]*", (REQUIREMENTS / f"{extra}.in").read_text(), re.MULTILINE)
    present = set()
    for folder in filter(os.path.isdir, sys.path):
        for name in os.listdir(folder):
            if name.endswith(".dist-info"):
                present.add(_package_key(name.partition("-")[0]))
    return present.issuperset(map(_package_key, wanted))


def python_command(module: str, *args: str) -> list[str]:
    """Return the command that runs `module` as a script, with our code and libraries."""
    run = f"runpy.run_module({module!r}, run_name='__main__', alter_sys=True)"
    return _child_command(f"import runpy; {run}", args)


def lore_command(*args: str) -> list[str]:
    """Return the command that runs `lore ARGS`, with our code and libraries."""
    collect_seldom = "import gc; gc.set_threshold(100_000)"  # as the launcher does
    return _child_command(f"{collect_seldom}; from loregate.cli.app import start; start()", args)


def _child_command(statement: str, args: tuple[str, ...]) -> list[str]:
    path = list(dict.fromkeys([str(CODE_ROOT), *filter(os.path.isabs, sys.path)]))
    script = f"import sys; {_bytecode_fix()}; sys.path[:] = {path!a}; {statement}"
    return [sys.executable, "-I", "-S", "-X", "utf8", "-c", script, *args]


def _bytecode_fix() -> str:
    """Return one statement that runs vault/bytecode.py, wherever the code lies by then."""
    return f"exec({(CODE_ROOT / 'vault/bytecode.py').read_bytes()!r}, dict())"


def failure_log() -> Path:
    """Return the file that says why the last build of the core failed. A success removes it."""
    return cache_dir() / "build-failure.log"


def main(environment: str, mode: str = "") -> int:
    """Build the core environment for the launcher."""
    try:
        if mode == "background":
            posix.leave_session()  # outlive the hook, whose client may end its process group
        _publish(Path(environment), _build_core, _core_is_ready, wait=mode != "background")
        failure_log().unlink(missing_ok=True)
    except Busy as error:
        return _fail(error.message, error.hint, record=False)
    except LoreError as error:
        return _fail(error.message, error.hint)
    except OSError as error:
        usual = "Set LORE_CACHE to a writable folder."
        hint = sandbox.remedy() if sandbox.is_refusal(error) else usual
        return _fail(f"The cache cannot be used: {error}", hint)
    except KeyboardInterrupt:
        return 130
    return 0


def _fail(message: str, hint: str, record: bool = True) -> int:
    """Print why the build failed, keep it for `lore doctor`, and return the exit status."""
    print(f"lore: {message}\n  {hint}", file=sys.stderr)
    if record:
        with contextlib.suppress(OSError):
            write_atomic(failure_log(), f"{message}\n{hint}\n".encode(), mode=0o600)
    return 1


def _package_key(name: str) -> str:
    """Return a package's name in the one spelling that all of its spellings share."""
    return re.sub(r"[-_.]+", "_", name).lower()


def _extra_folder(extra: str) -> Path:
    """Return where an extra lies, for these pins, this Python and this processor."""
    pins = zlib.crc32((REQUIREMENTS / f"{extra}.txt").read_bytes())
    python = f"{sys.implementation.cache_tag}-{posix.processor()}"
    return cache_dir().absolute() / "environments" / f"{extra}-{pins:08x}-{python}"


def _core_is_ready(folder: Path) -> bool:
    return os.access(folder / "bin/python", os.X_OK) and (folder / "site").is_dir()


def _publish(
    link: Path, build: Callable[[Path], None], is_ready: Callable[[Path], bool], wait: bool = True
) -> None:
    """Build into a fresh folder and point `link` at it, unless another process has done so."""
    with locked(link.with_name(f"{link.name}.lock"), _BUILD_SECONDS if wait else 0):
        if is_ready(link):
            return
        for unfinished in (link, *link.parent.glob(f"{link.name}.build-*")):
            shutil.rmtree(unfinished, ignore_errors=True)
        link.unlink(missing_ok=True)
        folder = link.with_name(f"{link.name}.build-{os.urandom(4).hex()}")
        started = folder / ".started"
        write_atomic(started, b"", durable=False)
        build(folder)
        if not started.exists():
            raise LoreError("The cache was deleted during the install.", "Run the command again.")
        link.symlink_to(folder.name)


def _build_core(folder: Path) -> None:
    """Make a virtual environment with the core libraries, and a link `site` to them."""
    print("lore: installing its libraries; this happens once.", file=sys.stderr)
    # The real interpreter: a link such as /usr/bin/python3 may later point at another version.
    _run(os.path.realpath(sys.executable), "-I", "-m", "venv", "--without-pip", folder)
    site = next(folder.glob("lib/python*/site-packages"))
    _install("core", folder / "bin/python", site)
    # Python runs this line at each start, so that it also holds for pre-commit.
    write_atomic(site / "lore-bytecode.pth", f"import sys; {_bytecode_fix()}\n".encode())
    (folder / "site").symlink_to(site.relative_to(folder))


def _build_extra(extra: str, folder: Path) -> None:
    print(f"lore: installing the libraries for {extra}; this happens once.", file=sys.stderr)
    _install(extra, Path(sys.executable), folder)


def _install(name: str, python: Path, target: Path) -> None:
    """Install the pins of requirements/<name>.txt into `target`.

    If uv fails, pip is tried: it may know of a mirror or a proxy that uv does not.
    """
    options = ("--quiet", "--no-deps", "--target", target, "-r", REQUIREMENTS / f"{name}.txt")
    said = "neither uv nor pip was found."
    hint = "On Debian or Ubuntu, run `sudo apt install python3-venv`; elsewhere, install uv."
    for installer in _installers(python):
        try:
            return _run(*installer, *options)
        except LoreError as error:
            said = error.message
            hint = "Check the free disk space and the connection to your package index; try again."
    raise LoreError(f"The {name} libraries could not be installed: {said}", hint)


def _installers(python: Path) -> Iterator[Command]:
    """Yield the install commands that this machine has: uv's, then pip's."""
    if uv := shutil.which("uv"):
        yield uv, "pip", "install", "--python", python
    if pip := _find_pip():
        # `--upgrade` replaces whatever a failed uv left in the target.
        yield python, "-I", pip, "install", "--upgrade", "--no-compile", "--no-input"


def _find_pip() -> Path | None:
    """Return a path that runs Python's own pip in place, which is quicker than installing it."""
    base = Path(sysconfig.get_path("stdlib"))
    places = [
        *base.glob("site-packages/pip/__pip-runner__.py"),
        *base.glob("ensurepip/_bundled/pip-*.whl"),
        *Path(sysconfig.get_config_var("WHEEL_PKG_DIR") or base).glob("pip-*.whl"),
        *base.parent.glob("python3/dist-packages/pip/__pip-runner__.py"),
    ]
    if not places:
        return None
    return places[0] / "pip" if places[0].suffix == ".whl" else places[0]


def _run(*command: str | Path) -> None:
    """Run a step of an install. Raise with the end of its output if it fails."""
    quiet = {"PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_USER": "0", "PIP_REQUIRE_VIRTUALENV": "0"}
    result = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, cwd="/", env=os.environ | quiet
    )
    if result.returncode:
        lines = (result.stderr or result.stdout).decode(errors="replace").strip().splitlines()
        said = "\n".join(lines[-4:]) or f"{command[0]} stopped with status {result.returncode}."
        raise LoreError(said, "Put that right and run the command again.")
