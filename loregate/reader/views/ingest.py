"""Drop a document, and watch it become a source."""

import secrets
import shutil
from pathlib import Path

from starlette.requests import ClientDisconnect
from starlette.responses import Response

from loregate.gate.change import confined
from loregate.reader.drops import DROPS_FOLDER, UNFINISHED, Drop
from loregate.reader.visit import Visit
from loregate.sources.formats import TITLES
from vault.errors import UsageError

_MAX_NAME_BYTES = 255


def dropped(visit: Visit) -> Response:
    """Show the place to drop documents, and the progress of each. With `fragment`, only that."""
    template = "drops.html" if visit["fragment"] else "ingest.html"
    limit = visit.wiki.settings["ingest"]["max_file_mb"]
    shown = [(drop, visit.redactor.scrubbed(drop.result)) for drop in visit.served.drops.all]
    for drop, result in shown:
        drop.was_seen = result is not None
    return visit.show(template, drops=shown, limit=limit, formats=TITLES)


async def upload(visit: Visit) -> Response:
    """Take one document, and queue its ingest. The request's body is the file itself."""
    visit.require_own_wiki()
    name = _plain_name(visit["name"])
    folder = confined(visit.wiki, f"{DROPS_FOLDER}/{secrets.token_hex(8)}")
    folder.mkdir(parents=True)
    try:
        await _receive(visit, folder / UNFINISHED)
        file = (folder / UNFINISHED).rename(folder / name)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    visit.served.drops.add(Drop(name, file))
    return Response(status_code=202)


async def _receive(visit: Visit, file: Path) -> None:
    """Write the request's body to `file` as it arrives, up to the wiki's limit."""
    limit = visit.wiki.settings["ingest"]["max_file_mb"]
    try:
        with open(file, "xb") as opened:
            async for chunk in visit.request.stream():
                if opened.tell() + len(chunk) > limit * 10**6:
                    hint = "Split it, or raise `max_file_mb` under [ingest] in lore.toml."
                    raise UsageError(f"It is larger than {limit} MB.", hint)
                opened.write(chunk)
    except ClientDisconnect:
        raise UsageError("The upload was cut short.", "Drop the file again.") from None


def _plain_name(name: str) -> str:
    """Return an uploaded file's name, or refuse one that is no plain name of a file."""
    is_plain = name.strip(". ") and "/" not in name and not any(char < " " for char in name)
    if not is_plain or len(name.encode()) > _MAX_NAME_BYTES:
        raise UsageError("The file's name cannot be used.", "Rename it, and drop it again.")
    return name
