"""How the time of a first push grows with its commits, each of which extends log.md."""

import resource
import subprocess

from tests.bench.harness import Row, main, measure
from tests.wikis import REPOSITORY, SampleWiki

COMMITS, FACTOR = 200, 10


def add_commits(wiki, number):
    """Through `git fast-import`: one `git commit` for each would take minutes."""
    log, stream = wiki.read("log.md").encode(), []
    parent = f"from {wiki.git('rev-parse', 'HEAD').strip()}\n"
    branch = wiki.git("symbolic-ref", "HEAD").strip()
    for step in range(number):
        log += f"- 2026-01-05 session: rotated the token and the key of service {step}\n".encode()
        header = (
            f"commit {branch}\ncommitter A <a@example.com> {1_800_000_000 + step} +0000\n"
            f"data 4\nLog\n{parent}M 100644 inline log.md\ndata {len(log)}\n"
        )
        stream += [header.encode(), log]
        parent = ""
    command = ["git", "fast-import", "--quiet"]
    subprocess.run(command, cwd=wiki.root, input=b"".join(stream), check=True)
    wiki.git("reset", "-q", "--hard")


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def first_push(bench, commits):
    """The processor time of `lore sync`, with git's on both ends of the push."""
    wiki, remote = SampleWiki(bench.folder / f"push-{commits}"), bench.folder / f"{commits}.git"
    measure([REPOSITORY / "lore", "init", wiki.root], repeat=1)
    add_commits(wiki, commits)
    wiki.git("init", "-q", "--bare", str(remote))
    wiki.git("remote", "add", "origin", str(remote))
    start = cpu_seconds()
    measure([wiki.root / ".lore/lore", "sync"], cwd=wiki.root, repeat=1)
    seconds = cpu_seconds() - start
    assert SampleWiki(remote).git("rev-list", "--all").count("\n") > commits
    return seconds


def run(bench):
    small, large = (first_push(bench, commits) for commits in (COMMITS, COMMITS * FACTOR))
    what = f"A first push of {COMMITS:,}, then {COMMITS * FACTOR:,}, commits that extend log.md"
    figure = f"{small:.1f} s, {large:.1f} s: {large / small:.1f} x"
    yield Row(what, figure, f"{FACTOR} x", large / small <= FACTOR)


if __name__ == "__main__":
    main(run)
