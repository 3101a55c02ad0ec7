import pytest

from tests.support.adopt import contents
from tests.wikis import page

OWN_FILES = ("index.md", "log.md", "SCHEMA.md", "CLAUDE.md")

# For each format: its files, and the next note that its owner would write.
SAMPLES = {
    "obsidian": (
        {
            ".obsidian/templates.json": '{"folder": "Meta/Starters"}',
            ".obsidian/workspace.json": "{}",
            "Meta/Starters/Day.md": "---\ncreated: {{date}}\n---\n",
            "Journal/2026-01-05.md": b"\xef\xbb\xbfFired the [[Kiln]].\r\n",
            "Kiln.md": '---\ntype: ["[[Tools]]"]\ntags: [clay]\n---\nA zebrawood shelf.\n',
            "Wheel.md": '---\ntype: ["[[Tools]]"]\n---\n',
            **{name: f"My own {name}\n" for name in OWN_FILES},
            ".gitignore": "*.bak\n",
        },
        ("New folder/Rib.md", '---\ntype: ["[[Tools]]"]\n---\n'),
    ),
    "foam": (
        {
            ".foam/templates/new-note.md": "# ${FOAM_TITLE}\n",
            "node_modules/x/readme.md": "zebrawood\n",
            "readme.md": "[Kiln](docs/kiln.md)\n",
            "docs/kiln.md": "# Kiln\nzebrawood [[glaze]]\n\n[glaze]: glaze.md 'Glaze'\n",
            "docs/glaze.md": "# Glaze\n",
        },
        ("todo.md", "# To do\n"),
    ),
    "hypomnema": (
        {
            "hypo-config.md": "---\ntitle: Config\ntype: config\n---\n",
            ".cache/sessions/index.jsonl": "{}\n",
            "SCHEMA.md": "## 1. Page Type Taxonomy\n\n| type |\n|---|\n| `recipe` |\n",
            "pages/kiln.md": page("Kiln", "zebrawood\n"),
        },
        ("pages/tenmoku.md", page("Tenmoku", type="recipe")),
    ),
    "kioku": (
        {
            ".gitignore": "session-logs/\n.cache/\n.obsidian/\n",
            ".obsidian/app.json": "{}",
            "raw-sources/articles/kilns.md": "zebrawood, as found on the web\n",
            "session-logs/20260105.md": "---\ntype: session-log\n---\nzebrawood\n",
            "templates/concept.md": "---\ncreated: {{date}}\n---\n",
            "wiki/index.md": "[[kiln]] [[hot]]\n",
            "wiki/hot.md": "Firing.\n",
            "wiki/concepts/kiln.md": page("Kiln", "zebrawood [[index]]\n", type=None, sources=2),
        },
        ("wiki/bugs/crack.md", page("Crack", type=None, tags="[bug]")),
    ),
    "llmwiki-marimo": (
        {
            "wiki_config.toml": '[wiki]\nname = "Clay"\n',
            ".llmwiki/index.db": b"SQLite format 3\0",
            "sources/paper.pdf": b"%PDF-1.4\0\1\2",
            "wiki/index.md": "[Kiln](concepts/kiln.md) [Overview](overview.md)\n",
            "wiki/overview.md": "# Overview\n",
            "wiki/concepts/kiln.md": "# Kiln\nzebrawood[^1]\n\n[^1]: paper.pdf, p.3\n",
            "wiki/summaries/paper.md": "---\ntype: summary\nsources: [paper.pdf]\n---\n",
        },
        ("wiki/summaries/next.md", "---\ntype: summary\ntitle: Next\n---\n"),
    ),
    "okf": (
        {
            "log.md": "# Log\n\n## 2026-01-05\n* **Creation**: [Kiln](/tools/kiln.md)\n",
            "tools/index.md": "# Tools\n\n* [Kiln](kiln.md) - zebrawood\n",
            "tools/kiln.md": "---\ntype: Studio Tool\nstatus: stable\n---\nzebrawood\n",
            "firing.md": "---\ntype: Playbook\nsources:\n  - resource: /tools/kiln.md\n---\n",
        },
        ("tools/wheel.md", "---\ntype: Studio Tool\n---\n"),
    ),
}


@pytest.mark.parametrize("git", [False, True], ids=["plain", "git"])
@pytest.mark.parametrize("name", SAMPLES)
def test_a_vault_passes_from_the_first_day(name, git, notes, adopt, lore, gated):
    files, (new_path, new_note) = SAMPLES[name]
    vault = notes(files, git)
    before, history = contents(vault.root), vault.git("rev-parse", "HEAD") if git else ""
    assert adopt(vault, "--json").json["format"] == name

    after = contents(vault.root)
    assert after[".gitignore"].endswith(before.pop(".gitignore", b""))
    assert {path: after[path] for path in before} == before
    assert vault.git("status", "--porcelain") == ""
    assert vault.git("rev-list", "--count", "HEAD") == "2\n"
    if git:
        assert vault.git("rev-parse", "HEAD~") == history
    else:
        caches = (".cache/", ".llmwiki/", "node_modules/", "session-logs/", "workspace.json")
        assert not any(cache in vault.git("ls-files") for cache in caches)

    assert lore("lint", "--wiki", vault.root).code == 0
    hits = lore("search", "zebrawood", "--json", "--wiki", vault.root).json["hits"]
    assert [hit["path"].lower().rpartition("/")[2] for hit in hits] == ["kiln.md"]
    vault.write(new_path, new_note)
    vault.write("pages/bare.md", "What Loregate writes stays strict.\n")
    assert gated(vault) == [("pages/bare.md", "no-front-matter")]


def test_no_new_file_takes_a_link_or_differs_only_in_case(plan):
    created = plan(SAMPLES["kioku"][0] | {"Overview.md": "", "Projects/a.md": ""}).created
    assert {"index.md", "hot.md", "overview.md"}.isdisjoint(created)
    assert not any(path.startswith("projects/") for path in created)
    assert "log.md" in created


def test_later_commands_keep_the_owners_text(notes, adopt, lore):
    own = {name: f"# Mine\r\n\r\nMy {name}, without a line end" for name in (*OWN_FILES, "hot.md")}
    vault = notes({**own, "kiln.md": "Hot.\n"})
    adopt(vault)
    for command in (("new", "project", "Shed"), ("mv", "kiln.md", "oven.md")):
        assert lore(*command, "--wiki", vault.root).code == 0
    assert all(vault.read(name).startswith(text) for name, text in own.items())
    assert "[[oven|oven]]" in vault.read("index.md")
    assert "Shed" in vault.read("hot.md")
    assert "oven" in vault.read("log.md")
