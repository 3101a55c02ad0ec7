"""Write the wiki as an Open Knowledge Format bundle.

Links become standard Markdown, and citations become `sources`. Ignored and machine-scoped pages
stay behind. So does a file that holds a secret or cannot be read, and then the exit code is 1.
"""

import argparse

from loregate.cli.arguments import add_dry_run, add_json, open_wiki, real_path
from loregate.cli.output import count, print_json, say, warn

GROUP = "Keep"


def configure(parser: argparse.ArgumentParser) -> None:
    about = "a new or empty folder outside the wiki"
    parser.add_argument("--okf", required=True, metavar="DIR", help=about)
    add_dry_run(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from loregate.scaffold.export.bundle import export_okf

    folder = real_path(args.okf)
    done = export_okf(open_wiki(args), folder, dry_run=args.dry_run)
    if args.json:
        print_json({"applied": not args.dry_run, "folder": folder, **done._asdict()})
        return int(bool(done.faulty))
    what = f"{count(len(done.pages), 'page')} and {count(len(done.files), 'other file')}"
    say(f"{'Would export' if args.dry_run else 'Exported'} {what} to {folder}.")
    for old, new in done.renamed.items():
        say(f"  {old} is {new} there, as OKF reserves its name")
    if done.private:
        say(f"  {count(len(done.private), 'private or machine-scoped page')} left out")
    for path, why in done.faulty.items():
        warn(f"{path} is left out: {why}")
    return int(bool(done.faulty))
