"""What a session is asked or offered, each once: to sum up, to save its work, to keep a page."""

import shlex
import time
from urllib.parse import urlsplit

from loregate.sessions.events import Event, Section
from loregate.sessions.session import Session
from vault.layout import HOT_FILE
from vault.wiki import Wiki

_RESUME_SECONDS = 600
_RESUME = (
    "This is the session's first prompt. If the wiki's notes show work in progress, begin with a "
    "resume summary: one or two sentences on where it stopped and what comes next. Then answer."
)
_CRYSTALLIZE = "This session's work is not in the wiki yet. `/lore:crystallize --minimal` saves it."
_REMIND = (
    "This session's work is not in the wiki yet. Do what the user asks first. At a natural pause, "
    "offer once to save it with the crystallize skill."
)
_REWRITE_HOT = (
    "Before you stop, bring the notes in {root}/hot.md up to date with this session, in a few "
    "lines. Leave its generated table alone. The file is pushed, so write nothing private."
)
_WORTH_KEEPING = "is worth keeping, offer to add it to the user's wiki with"
_COMPACTION_REFUSED = "compact"  # its name in `Session.said`
_MOST_FILES = 5


def schedule_resume_summary(wiki: Wiki, session: Session) -> None:
    """Have the first prompt, if it comes soon, ask the model where the work stopped."""
    if wiki.settings["hooks"]["resume_summary"]:
        session.resume_by = time.time() + _RESUME_SECONDS


def ask_for_resume_summary(session: Session) -> list[Section]:
    """Return the request that `schedule_resume_summary` prepared, if it is still due."""
    is_due = time.time() < session.resume_by
    session.resume_by = 0.0
    return [Section(_RESUME)] if is_due else []


def offer_crystallize(wiki: Wiki, session: Session) -> list[str]:
    """Return a notice for the user once a session has substantial work that is not saved."""
    is_due = wiki.settings["hooks"]["offer_crystallize"] and _is_substantial(wiki, session)
    return [_CRYSTALLIZE] if is_due and session.first_time("crystallize") else []


def remind_to_save(wiki: Wiki, session: Session) -> list[Section]:
    """Return the model's one reminder to save. It comes with a prompt, so it starts no turn."""
    is_due = wiki.settings["hooks"]["offer_crystallize"] and _is_substantial(wiki, session)
    return [Section(_REMIND)] if is_due and session.first_time("remind to save") else []


def ask_to_rewrite_hot(wiki: Wiki, session: Session) -> str:
    """Return the reason to refuse a stop until hot.md is up to date, or nothing."""
    is_due = wiki.settings["hooks"]["rewrite_hot"] and _is_substantial(wiki, session)
    if is_due and session.first_time("rewrite hot.md"):
        session.offered.append(HOT_FILE)
        return _REWRITE_HOT.format(root=wiki.root)
    return ""


def is_own_request(wiki: Wiki, prompt: str) -> bool:
    """Return whether a prompt is our refusal of a stop, which some agents send as the user's."""
    return prompt.strip() == _REWRITE_HOT.format(root=wiki.root)


def suggest_ingest(wiki: Wiki, session: Session, fetched: str) -> list[Section]:
    """Return a suggestion to keep what the model read on the web. `fetched` may be its URL."""
    if not (wiki.settings["hooks"]["suggest_ingest"] and session.first_time("ingest")):
        return []
    if url := _plain_url(fetched):
        command = shlex.join(["lore", "ingest", url])
        session.offered.append(command)
        return [Section(f"If that page {_WORTH_KEEPING} `{command}`.")]
    return [Section(f"If a page that you found {_WORTH_KEEPING} `lore ingest URL`.")]


def guard_compaction(wiki: Wiki, session: Session, event: Event) -> str:
    """Return the reason to refuse a manual compaction, once, while work is at risk; or nothing."""
    # Refusing an automatic compaction would leave the session stuck at its context limit.
    if event.cause != "manual" or _COMPACTION_REFUSED in session.said:
        return ""
    if not wiki.settings["hooks"]["guard_compact"]:
        return ""
    # Imported late: they load the page parser and the gate, and every prompt imports this file.
    from loregate.sessions import projects, writes

    projects.follow_folder(wiki, session, event.folder)  # it may be younger than the session
    steps = []
    if faulty := writes.files_left_with_errors(wiki, session):
        files = ", ".join(faulty[:_MOST_FILES])
        steps.append(f"This session left errors in {files}. Run /lore:lint to fix them.")
    if session.project and (session.edits > 0 or _is_substantial(wiki, session)):
        steps.append(f"The work on `{session.project}` is not in the wiki. Run /lore:crystallize.")
    if not steps:
        return ""
    session.said.append(_COMPACTION_REFUSED)
    return " ".join([*steps, "Or repeat /compact to go on as it is."])


def rearm_compaction_guard(session: Session) -> None:
    """Let `guard_compaction` refuse the next compaction too."""
    session.said = [what for what in session.said if what != _COMPACTION_REFUSED]


def _is_substantial(wiki: Wiki, session: Session) -> bool:
    """Return whether the session has done enough since it was last saved to be worth saving."""
    settings = wiki.settings["hooks"]
    many_edits = session.edits >= settings["substantial_edits"]
    return bool(many_edits or session.prompts >= settings["substantial_prompts"])


def _plain_url(url: str) -> str:
    """Return a web address without the parts that carry credentials. Empty for anything else."""
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        return ""
    plain = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.partition(';')[0]}"
    is_web = parts.scheme in ("http", "https") and parts.hostname and len(plain) < 1_000
    return plain.replace("`", "%60").replace(" ", "%20") if is_web else ""
