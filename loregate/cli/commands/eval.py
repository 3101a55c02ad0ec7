"""Score search and answers on a set of questions.

  lore eval questions.jsonl --answers --min citations=1 --min refused=0.9
  lore eval ~/data/scifact --min ndcg=0.6

A question file has one JSON object a line:
  {"question": "How hot is the kiln?", "expected": ["pages/kiln.md"]}
  {"question": "Who built the kiln?", "unanswerable": true}

It writes one Markdown packet for a judge. It exits with 1 below a --min, or if the model failed.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from loregate.cli.arguments import add_json, open_wiki, positive
from loregate.cli.output import count, print_json, progress, say, warn
from loregate.synthesis.evaluation.packet import packet_file, write_packet
from loregate.synthesis.evaluation.questions import Score
from loregate.synthesis.evaluation.run import MEANINGS, ON_ANSWERS, evaluate
from vault.errors import UsageError

GROUP = "Find"


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("questions", type=Path, metavar="QUESTIONS", help="a JSONL file, or a BEIR folder")
    add("--answers", action="store_true", help="also ask the model each question")
    add("--sample", type=positive, metavar="N", help="only N questions, the same in every run")
    add("--language", default="", help="a BEIR folder's language (default: the wiki's)")
    add("--packet", type=Path, metavar="FILE", help="where to write (default: in .git/lore/eval/)")
    add(
        "--min",
        action="append",
        default=[],
        type=_minimum,
        metavar="[SCORE=]VALUE",
        help=f"the least that every score, or one, may be; repeatable ({', '.join(MEANINGS)})",
    )
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    wiki, minimums = open_wiki(args), dict(args.min)
    if not args.answers and (early := sorted(minimums.keys() & ON_ANSWERS.keys())):
        raise UsageError(f"`{early[0]}` is a score of answers.", "Add --answers.")
    file = packet_file(wiki, args.packet)
    options = {"answers": args.answers, "sample": args.sample, "language": args.language}
    with progress("Asking") as report:
        found = evaluate(wiki, args.questions, progress=report, **options)
    write_packet(file, found)
    problems = list(_shortfalls(found.scores, minimums))
    if failures := found.failures:
        problems.append(f"The model failed on {count(len(failures), 'question')}. {failures[0]}")
    if args.json:
        about = {"setup": found.setup, "packet": file}
        print_json({"passed": not problems, "scores": found.scores, "problems": problems} | about)
    else:
        for name, score in found.scores.items():
            say(f"{name:<11}{score.value:.4f}  of {score.of:<6,} {MEANINGS[name]}")
        say(f"The packet is {file}")
        for problem in problems:
            warn(problem)
    return int(bool(problems))


def _minimum(typed: str) -> tuple[str, float]:
    name, _, number = typed.lower().rpartition("=")
    if name and name not in MEANINGS:
        raise argparse.ArgumentTypeError(f"`{name}` is not one of {', '.join(MEANINGS)}")
    if not (number.replace(".", "", 1).isdecimal() and float(number) <= 1):
        raise argparse.ArgumentTypeError(f"`{number}` is not a number from 0 to 1")
    return name, float(number)


def _shortfalls(scores: dict[str, Score], minimums: dict[str, float]) -> Iterator[str]:
    """A gate on a score that had nothing to count must not pass."""
    for name in MEANINGS:
        least = minimums.get(name, minimums.get("", 0))
        if name in scores and round(scores[name].value, 9) < least:
            yield f"`{name}` is {scores[name].value:.4f}, below {least:g}."
        elif name in minimums and name not in scores:
            yield f"`{name}` had nothing to count ({MEANINGS[name]})."
