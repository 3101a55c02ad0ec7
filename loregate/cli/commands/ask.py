"""Answer a question from the wiki, with every citation checked.

A statement whose citation fails is marked as unverified. With no model, it shows the best passages.
`lore ask --save`, with no question, saves the answer that you have just read.
It exits with 1 if a statement is unverified, or if the model failed.
"""

import argparse
import re
from contextlib import suppress

from loregate.cli.arguments import add_json, open_wiki
from loregate.cli.output import count, plain, print_json, say, warn
from loregate.synthesis.ask.answer import MAX_TURNS, ask
from loregate.synthesis.ask.evidence import (
    PARTIAL,
    UNSUPPORTED,
    VERIFIED,
    Answer,
    Citation,
    answer_from,
)
from loregate.synthesis.ask.save import Saved, save_answer
from vault.errors import LoreError, UsageError
from vault.files import read_json, write_json
from vault.wiki import Wiki

GROUP = "Find"
_CONVERSATION = "conversation.json"


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("question", nargs="*", metavar="QUESTION", help="the question, in any language")
    add("--follow-up", action="store_true", help="continue from the last questions and answers")
    add("--no-model", action="store_true", help="only show the best passages")
    add("--save", action="store_true", help="keep the verified statements as a page")
    add("--title", default="", help="the saved page's title (default: the question)")
    add("--into", default="", metavar="PAGE", help="save by adding to this page")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    if (args.title or args.into) and not args.save:
        raise UsageError("--title and --into say where to save.", "Add --save.")
    wiki = open_wiki(args)
    only_saving = args.save and not args.question
    answer = _conversation(wiki)[-1] if only_saving else _ask(wiki, args)
    if not (args.json or only_saving):
        _print(answer)
    saved = None
    try:
        saved = save_answer(wiki, answer, args.title, args.into) if args.save else None
    finally:  # a refused save must not cost the answer
        if args.json:
            print_json(answer._asdict() | {"saved": saved})
    if saved and not args.json:
        _print_saved(saved)
    return int(not only_saving and bool(answer.error or answer.status in (PARTIAL, UNSUPPORTED)))


def _ask(wiki: Wiki, args: argparse.Namespace) -> Answer:
    earlier = _conversation(wiki) if args.follow_up else []
    answer = ask(wiki, " ".join(args.question), earlier, use_model=not args.no_model)
    with suppress(OSError):  # a wiki that cannot be written can still be asked
        write_json(
            wiki.state / _CONVERSATION, plain([*earlier, answer][-MAX_TURNS:]), durable=False
        )
    for said in filter(None, (answer.note, answer.error)):
        warn(said)
    return answer


def _conversation(wiki: Wiki) -> list[Answer]:
    with suppress(TypeError, KeyError, AttributeError):  # none yet, or a damaged one
        if answers := list(map(answer_from, read_json(wiki.state / _CONVERSATION))):
            return answers
    raise LoreError("No earlier answer is kept on this machine.", "Run `lore ask QUESTION` first.")


def _print(answer: Answer) -> None:
    if answer.status == UNSUPPORTED:
        say("Nothing in this answer could be verified against the wiki.\n")
    say(answer.answer)
    if answer.citations:
        say("\n" + "\n".join(map(_shown, answer.citations)))


def _shown(cited: Citation) -> str:
    place = f"{cited.path}, page {cited.page}" if cited.page else cited.path
    verdict = VERIFIED if cited.verdict == VERIFIED else f"FAILED: {cited.verdict}"
    # A page's own footnote marks would read as the numbers of this list.
    quote = re.sub(r"\[\^[\w-]{1,20}\]:?", "", cited.quote).strip()
    return f'[^{cited.number}] {place} ({verdict})\n     "{quote}"'


def _print_saved(saved: Saved) -> None:
    say(f"{saved.action}: {saved.path}")
    if saved.left_out:
        warn(f"Left out as unverified: {count(len(saved.left_out), 'statement')}.")
    if saved.outcome.not_committed:
        warn(f"It is not committed. {saved.outcome.not_committed}")
