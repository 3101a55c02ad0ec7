"""Feedback pages, projects and the agent's files, for tests."""

import pytest

from loregate.rules import claude
from tests.wikis import page

GLOBAL_RULE = {
    "status": "active",
    "scope": "global",
    "tier": "L1",
    "targets": "[claude-learned]",
    "sensitivity": "public",
    "priority": 3,
    "promote_to_global": "true",
    "reason": "It went wrong once",
    "source": "session:2026-01-05",
}


class Rules:
    def __init__(self, wiki, home):
        self.wiki, self.home = wiki, home
        self.claude_md = home / ".claude/CLAUDE.md"

    def add(self, slug, summary=None, **fields):
        """Write a rule that passes every gate, unless `fields` say otherwise."""
        summary = summary or f"Always mind {slug}"
        fields = GLOBAL_RULE | {"memory_summary": summary, "global_summary": summary} | fields
        return self.wiki.write(f"pages/feedback/{slug}.md", page(slug, type="feedback", **fields))

    def add_memory(self, slug, scope, summary=None, **fields):
        layer = {"tier": "L2", "targets": "[project-memory]", "promote_to_global": None}
        return self.add(slug, summary, scope=scope, **layer | fields)

    def project(self, slug, folder=None):
        """Make a project and its checkout, and return the path of its MEMORY.md."""
        folder = folder or self.home / "code" / slug
        folder.mkdir(parents=True, exist_ok=True)
        fields = {"status": "active", "started": "2026-01-05", "working_dir": folder}
        self.wiki.write(f"projects/{slug}/index.md", page(slug, type="project-index", **fields))
        return claude.memory_dir(self.home / ".claude", claude.project_id(folder)) / "MEMORY.md"

    def put(self, content, file=None):
        file = file or self.claude_md
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)

    def edit(self, old, new, file=None):
        content = (file or self.claude_md).read_text()
        assert old in content
        self.put(content.replace(old, new, 1), file)

    def entries(self, file=None):
        lines = (file or self.claude_md).read_text().splitlines()
        return [line for line in lines if line.startswith("- ")]


@pytest.fixture
def rules(wiki, home):
    return Rules(wiki, home)
