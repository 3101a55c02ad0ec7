"""Mermaid's script, which draws diagrams. The user's npm fetches it once for this machine."""

import os
import subprocess
import tarfile
import tempfile
from pathlib import Path
from shutil import which

from vault.errors import LoreError
from vault.files import read_optional, write_atomic
from vault.locks import locked
from vault.machine import cache_dir
from vault.processes import run_bounded
from vault.text import digest

VERSION = "13.0.0"
SHA256 = "bf855332d909c8a5ec994c173e012110dea009ff1fc5d562cd736a76d4971bc5"  # of the script
_SCRIPT = "package/dist/mermaid.min.js"
_FETCH_SECONDS = 90


def script() -> bytes:
    """Return the pinned script, from the cache if it is there and whole."""
    file = cache_dir() / "mermaid" / f"{VERSION}.js"
    file.parent.mkdir(parents=True, exist_ok=True)
    with locked(file.with_suffix(".lock")):
        data = read_optional(file) or b""
        if not _is_pinned(data):
            data = _fetch()
            if not _is_pinned(data):
                message = f"What npm fetched is not Mermaid {VERSION} as its makers published it."
                raise LoreError(message, "Check which registry npm uses.")
            write_atomic(file, data, durable=False)
    return data


def _is_pinned(data: bytes) -> bool:
    return digest(data) == SHA256


def _fetch() -> bytes:
    """Return the script from Mermaid's package, of which nothing is installed or run."""
    npm = which("npm")
    if not npm:
        message = "Mermaid is fetched with npm, which is not installed."
        raise LoreError(message, "Install Node.js, and start `lore serve` again.")
    command = [npm, "pack", f"mermaid@{VERSION}", "--ignore-scripts", "--fetch-retries=0"]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        try:
            # With a prefix, npm reads no project's settings from the folders above.
            run_bounded([*command, f"--prefix={folder}"], folder, os.environ, _FETCH_SECONDS)
            with tarfile.open(folder / f"mermaid-{VERSION}.tgz") as package:
                member = package.extractfile(_SCRIPT)
                return member.read() if member else b""
        except (subprocess.TimeoutExpired, OSError, tarfile.TarError, KeyError, EOFError):
            hint = f"Reload when you are online. `npm view mermaid@{VERSION}` shows the cause."
            raise LoreError("npm could not fetch Mermaid.", hint) from None
