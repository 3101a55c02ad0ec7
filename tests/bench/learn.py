"""`lore learn --no-model` on a gigabyte of transcripts."""

import json
import os
import random

from tests.bench.harness import VOCABULARY, Row, main, measure
from tests.wikis import REPOSITORY, SampleWiki

MEGABYTES = int(os.environ.get("LORE_BENCH_MEGABYTES", "1000"))
SESSION_BYTES = 5_000_000


def exchange(chance, number, output):
    """Yield a prompt, of which one in twenty is a correction, with two tool calls and a reply."""
    words = chance.choices(VOCABULARY[:3000], k=chance.randrange(5, 60))
    is_correction = chance.random() < 0.05
    tools = chance.sample(VOCABULARY[:12], 2)
    yield "user", f"no, use {tools[0]} not {tools[1]}" if is_correction else " ".join(words)
    for _ in range(2):
        yield "assistant", [{"type": "tool_use", "name": "Read", "input": {"file": f"{number}.py"}}]
        yield "user", [{"type": "tool_result", "content": output[: chance.randrange(8_000)]}]
    yield "assistant", [{"type": "text", "text": output[:600]}]


def write_transcripts(folder):
    """Return the number of prompts written."""
    folder.mkdir()
    chance = random.Random(14)
    output = "\n".join(" ".join(chance.choices(VOCABULARY, k=9)) for _ in range(200))
    prompts = 0
    for session in range(MEGABYTES * 1_000_000 // SESSION_BYTES):
        shared = {"sessionId": str(session), "cwd": "/code/shop", "timestamp": "2026-03-01T12:00Z"}
        with open(folder / f"{session}.jsonl", "w") as file:
            size = 0
            while size < SESSION_BYTES:
                prompts += 1
                for role, content in exchange(chance, prompts, output):
                    row = {"type": role, "message": {"role": role, "content": content}}
                    size += file.write(json.dumps(shared | row) + "\n")
    return prompts


def run(bench):
    wiki = SampleWiki(bench.folder / "learn")
    measure([REPOSITORY / "lore", "init", wiki.root], repeat=1)
    folder = bench.folder / "transcripts"
    prompts = write_transcripts(folder)
    command = [wiki.root / ".lore/lore", "learn", "--no-model", folder, "--wiki", wiki.root]
    timed = measure(command, repeat=1)
    assert list(wiki.root.glob("review/feedback/use-*.md"))
    for file in folder.iterdir():
        file.unlink()
    yield Row(
        f"Learn from {MEGABYTES:,} MB of transcripts, {prompts:,} prompts",
        f"{timed.seconds:.0f} s, {timed.megabytes:.0f} MB",
        "60 s, 200 MB",
        timed.seconds <= 60 and timed.megabytes <= 200,
    )


if __name__ == "__main__":
    main(run)
