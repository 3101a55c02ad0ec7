"""Run one hook. Whatever goes wrong, the agent goes on, and the user is told once."""

import importlib
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from loregate.agents.hosts import DEFAULT_AGENT, HOSTS, Hooks, Json, load_host
from loregate.sessions import notices
from loregate.sessions.events import SECONDS, Event, Reply
from loregate.sessions.record import masked
from loregate.sessions.session import updating
from loregate.sessions.usage import count, estimate_tokens
from vault import posix
from vault.errors import LoreError, ProblemError
from vault.user_json import parse_object
from vault.wiki import Wiki, find_wiki, is_wiki

MAX_PAYLOAD_BYTES = 64 * 1024 * 1024
_MAX_NOTICES = 8
_MAX_NOTICE_LENGTH = 800
_GIT_STAGES = ("post-commit", "post-merge")


def is_switched_off() -> bool:
    """Whether $LORE_HOOKS switches every hook off."""
    return os.environ.get("LORE_HOOKS", "").strip().lower() in ("off", "0", "false", "no")


def handle_event(name: str, agent: str | None, wiki_folder: str | None) -> str:
    """Run the script of a git stage, of `daily` or of an agent's event; return what to print."""
    if name in _GIT_STAGES:
        # Git runs its hooks at the top of the repository, whatever $LORE_WIKI says.
        if is_wiki(Path.cwd()):
            _run_script(Wiki(Path.cwd()), "after_git", name)
        return ""
    wiki = find_wiki(wiki_folder, from_cwd=False)
    if name == "daily":
        _run_script(wiki, "daily", name)
        return ""
    if agent is None:
        agent = DEFAULT_AGENT
    host = load_host(agent).hooks if agent in HOSTS else None
    if host is None or name not in host.events:
        raise LoreError(f"`{name}` is not an event of `{agent}`. Run `lore install`.")
    return run_hook(wiki, agent, host, name)


def run_hook(wiki: Wiki, agent: str, host: Hooks, name: str) -> str:
    """Read the payload of the host's event `name` from stdin, and return what to print."""
    # These stand if the script fails, since the waiting notices are shown even then.
    event = Event(host.events[name], "", "")
    reply = Reply()
    context = ""
    with _deadline(wiki, name, SECONDS[event.name]), notices.noting_failure(wiki, name):
        payload = _read_payload()
        if agent == DEFAULT_AGENT:
            agent, host = _sender(payload, host)
            if agent != DEFAULT_AGENT and _has_own_hooks(agent):
                return ""  # they get the same event
        event = host.read(event.name, payload)._replace(agent=agent)
        if not wiki.settings["hooks"]["enabled"]:
            return ""
        reply, context = _run_event_script(wiki, host, event)
    with notices.noting_failure(wiki, "notices"):
        if event.name in host.shows_notices and not event.repeated:
            all_notices = [*reply.notices, *_waiting_notices(wiki)]
            reply = reply._replace(notices=_shortened(all_notices))
    output = host.write(name, reply, context)
    lines = output if isinstance(output, list) else [output]
    return "\n".join(json.dumps(line) for line in lines if line)


def _sender(payload: Json, hooks: Hooks) -> tuple[str, Hooks]:
    """Return the agent that is running one of Claude Code's `hooks`, and how to serve it."""
    for agent in HOSTS:
        borrowed = load_host(agent).borrowed_hooks
        if borrowed and borrowed.is_sender(payload):
            # A notice is shown only once, so it waits for an agent that surely shows it.
            return agent, hooks._replace(read=borrowed.read, write=borrowed.write, shows_notices=())
    return DEFAULT_AGENT, hooks


def _has_own_hooks(agent: str) -> bool:
    """Whether the install has registered hooks in this agent's own files."""
    if load_host(agent).hooks is None:
        return False
    from loregate.agents.receipt import read_receipt  # late: hardly any hook needs it

    receipt = read_receipt()
    return receipt is not None and agent in receipt.agents


def _run_script(wiki: Wiki, script: str, name: str) -> None:
    """Run a script of hooks/ that takes no payload. A failure is left as a notice."""
    with notices.noting_failure(wiki, name):
        importlib.import_module(f"hooks.{script}").run(wiki)


def _run_event_script(wiki: Wiki, host: Hooks, event: Event) -> tuple[Reply, str]:
    """Run the event's script in hooks/. Return its reply, and the context as one text."""
    script = importlib.import_module(f"hooks.{event.name}")
    seconds = SECONDS[event.name]
    with updating(wiki, event.session_id, seconds) as session, session.context_of(event):
        reply = script.handle(wiki, session, event)
        if event.unheard:
            session.waiting = [list(section) for section in reply.context]
            reply = reply._replace(context=())
    if not reply.context:
        if reply.refusal:
            reply = reply._replace(refusal=masked(reply.refusal))
        return reply, ""
    # Most turns have no context, and this is slow to import.
    from loregate.sessions.context import compose

    context = compose(reply.context, wiki.root, host.cap)
    count(wiki, tokens=estimate_tokens(context))
    return reply, context


def _read_payload() -> Json:
    """Return the JSON object that the agent wrote to stdin."""
    data = b"" if sys.stdin is None else sys.stdin.buffer.read(MAX_PAYLOAD_BYTES)
    hint = "If this goes on, run `lore upgrade`."
    try:
        return parse_object(data.decode("utf-8-sig", "surrogatepass"), "stdin", hint)
    except (ProblemError, UnicodeError):
        cause = f"Its input was not a JSON object of at most {MAX_PAYLOAD_BYTES >> 20} MiB."
        raise LoreError(cause, hint) from None


def _waiting_notices(wiki: Wiki) -> list[str]:
    """Return what failed hooks and the last sync left for the user, each only once."""
    from loregate.sync.state import take_news  # only some events show notices

    news = [f"{notice.message} {notice.hint}".strip() for notice in take_news(wiki)]
    return [*notices.take_unshown(wiki), *news]


def _shortened(lines: list[str]) -> list[str]:
    """Return the first few notices, each cut short and with its secrets masked."""
    shown = [masked(line, _MAX_NOTICE_LENGTH) for line in lines[:_MAX_NOTICES]]
    if len(lines) > _MAX_NOTICES:
        shown.append("`lore doctor` shows the rest.")
    return shown


@contextmanager
def _deadline(wiki: Wiki, name: str, seconds: int) -> Iterator[None]:
    """End the process if the block takes too long, and leave a notice of that.

    It exits outright, since unwinding may wait for whatever hangs. Every write survives that.
    """

    def give_up() -> None:
        hint = "If this goes on, switch the slow feature off under [hooks] in lore.toml."
        notices.note_failure(wiki, name, LoreError(f"It did not finish in {seconds} s.", hint))
        os._exit(0)

    with posix.alarm(seconds, give_up):
        yield
