"""A tool has run: check what it wrote in the wiki, or suggest keeping what it read on the web."""

import shlex
from collections.abc import Iterator
from urllib.parse import urlsplit

from loregate.sessions.events import Event, Reply, Section
from loregate.sessions.record import record
from loregate.sessions.session import Session
from vault.wiki import Wiki

_MOST_FINDINGS = 10
_FINDINGS_LIMIT = 4_000
_WORTH_KEEPING = "is worth keeping, offer to add it to the user's wiki with"


def handle(wiki: Wiki, session: Session, event: Event) -> Reply:
    if event.cause == "write":
        return Reply([part for path in event.paths for part in _wrote(wiki, session, event, path)])
    is_web = event.cause in ("fetch", "search")
    if not (is_web and wiki.settings["hooks"]["suggest_ingest"] and session.first_time("ingest")):
        return Reply()
    if url := plain_url(event.text):
        return Reply([Section(f"If that page {_WORTH_KEEPING} `lore ingest {shlex.quote(url)}`.")])
    return Reply([Section(f"If a page that you found {_WORTH_KEEPING} `lore ingest URL`.")])


def plain_url(url: str) -> str:
    """Without the parts that carry credentials. Empty for what is not a web address."""
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        return ""
    plain = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.partition(';')[0]}"
    is_web = parts.scheme in ("http", "https") and parts.hostname and len(plain) < 1_000
    return plain.replace("`", "%60").replace(" ", "%20") if is_web else ""


def _wrote(wiki: Wiki, session: Session, event: Event, file: str) -> Iterator[Section]:
    record(wiki, session.id, "edit", file)
    if (path := event.in_wiki(wiki.root, file)) is None:
        session.edits += 1
        return
    from loregate.sessions.writes import check_write, note_write

    note_write(wiki, session, path)
    if not wiki.settings["hooks"]["check_writes"] or not (findings := check_write(wiki, path)):
        return
    if any(finding.severity == "error" for finding in findings):
        yield Section(f"Your write to {path} has errors, so it cannot be committed. Fix them now.")
    else:
        yield Section(f"Your write to {path} is valid, with these warnings.")
    findings.sort(key=lambda finding: finding.severity != "error")
    lines = [str(finding) for finding in findings[:_MOST_FINDINGS]]
    more = ["`lore lint` lists the rest."] if len(findings) > _MOST_FINDINGS else []
    yield Section("\n".join(lines + more), "findings", _FINDINGS_LIMIT)
