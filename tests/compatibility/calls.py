"""Calls on the first stored wiki, in order, that reach each JSON shape and each exit code."""

import shlex

from tests.compatibility.freeze import CONE
from tests.support.rules import Rules
from tests.wikis import REPOSITORY, page

RULE = "--reason Cracks --global --sensitivity public --priority 3"
# A name for each shape, and the call that prints it.
SHAPES = {
    "search": "search kiln",
    "search --sources": "search cone --sources",
    "search (no hit)": "search celadn",
    "ask": "ask 'When do glazes mature at cone 6?' --save",
    "trace": "trace",
    "trace RUN": "trace last",
    "ask --no-model": "ask kiln --no-model",
    "eval": "eval ../questions.jsonl",
    "graph": "graph",
    "graph backlinks": "graph backlinks kiln",
    "graph neighbours": "graph neighbours kiln",
    "graph hubs": "graph hubs",
    "graph orphans": "graph orphans",
    "resume": "resume shop",
    "resume (no project)": "resume",
    "stats": "stats",
    "status": "status",
    "stats --week": "stats --week 2026-W05",
    "reindex": "reindex",
    "lint": "lint",
    "verify": "verify",
    "verify PAGE": "verify food-safety",
    "review": "review",
    "review show": "review show firing",
    "review accept": "review accept firing --dry-run",
    "review reject": "review reject firing --dry-run",
    "repair": "repair --dry-run",
    "new": "new concept Slip",
    "mv": "mv kiln oven --dry-run",
    "merge": "merge firing kiln --dry-run",
    "rm": "rm celadon --dry-run",
    "ingest": "ingest ../notes.txt ../absent.txt --no-model",
    "crystallize": "crystallize ../closing.json --minimal",
    "feedback-sync": "feedback-sync --check",
    "feedback": f"feedback 'Cool slowly' {RULE}",
    "rules": "rules",
    "learn": "learn --no-model --dry-run",
    "capture": "capture --dry-run",
    "sync": "sync",
    "export": "export --okf ../bundle --dry-run",
    "adopt": "adopt ../notes --dry-run",
    "upgrade": f"upgrade --from {shlex.quote(str(REPOSITORY))}",
    "serve": "serve --port 0 --no-open",
    "schedule": "schedule install --dry-run",
    "doctor": "doctor git",
    "install --dry-run": "install --dry-run",
    "install": "install",
    "uninstall": "uninstall",
}


def prepare(wiki, home, model_server):
    """Something for each list in those shapes to hold."""
    wiki.configure(f'[model]\nendpoint = "{model_server.url}"')
    wiki.write("pages/table.md", page("Table", "| a |\n|---|\n| [[kiln|oven]] |\n[[wedgin]]\n"))
    wiki.write(".lore/lore", "#!/bin/sh\n").chmod(0o755)
    wiki.commit()
    Rules(wiki, home).add("unprojected")
    wiki.write("pages/invalid.md", page(type="concpet"))
    files = {
        "questions.jsonl": '{"question": "jade", "expected": ["pages/celadon.md"]}\n',
        "notes.txt": "Slip is liquid clay.\n",
        "closing.json": '{"summary": "Fired", "project": "shop", "next": "- Unload"}',
        "notes/kiln.md": "Hot. [[nowhere]]\n",
        ".claude/agents/glazer.md": "---\nname: glazer\ndescription: Knows glaze\n---\nAdvise.\n",
    }
    for path, text in files.items():
        (home / path).parent.mkdir(exist_ok=True)
        (home / path).write_text(text)
    citations = [{"path": "sources/manual.pdf", "quote": CONE}]
    statements = [{"text": "At 1222 degrees.", "citations": citations}]
    model_server.on("ask", {"statements": statements, "read": [], "search": []})


def exits(wiki, lore, rules):
    """Each case that has an exit code of its own, and the code."""
    yield "success", lore("lint").code
    yield "misuse", lore("lint", "--no-such-flag").code
    yield "an unknown command", lore("no-such-command").code
    yield "a refusal", lore("new", "concept", "Kiln").code
    yield "feedback-sync in line", lore("feedback-sync", "--check").code
    yield "feedback-sync misuse", lore("feedback-sync", "--no-such-flag").code
    rules.add("cool")
    yield "feedback-sync drift", lore("feedback-sync", "--check").code
    for number in range(10):
        rules.add(f"rule-{number}")
    yield "feedback-sync over the cap", lore("feedback-sync", "--check").code
    yield "findings", lore("lint").code
    rules.edit("Never force-push", "Seldom force-push")
    yield "feedback-sync CONFLICT_MANUAL_EDIT", lore("feedback-sync", "--check").code
