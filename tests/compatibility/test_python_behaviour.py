"""Short programs, as they were written against the first release. Their imports never change."""

import os
import subprocess

import pytest

from actions.change import editing
from actions.processes import run_bounded
from checks.engine.model import Refused
from tests.wikis import TOKEN, page
from vault import diffs, files, git, layout, merging, secrets, text, visibility
from vault.errors import LoreError
from vault.light_typing import Any, NamedTuple
from vault.links.resolver import Resolver, link_name
from vault.pages import edits, parser, writer
from vault.wiki import Wiki

KILN = b"---\ntitle: Kiln # hot\ntype: concept\n---\n## Use\n\nFire [[glaze|it]].\n\n## Care\n"


def test_files(tmp_path):
    file = tmp_path / "new/state.json"
    assert (files.read_optional(file), files.read_json(file, "none")) == (None, "none")
    assert files.is_vacant(file.parent)
    files.write_atomic(file, b"{", mode=0o600)
    assert (files.read_optional(file), files.read_json(file)) == (b"{", None)
    files.write_json(file, {"cone": 6})
    assert (files.read_json(file), file.stat().st_mode & 0o777) == ({"cone": 6}, 0o600)

    file.chmod(0o400)
    assert files.is_read_only(file)
    with pytest.raises(PermissionError):
        files.write_atomic(file, b"")

    leftover = file.with_name(".lore-0123456789ab.tmp")
    leftover.touch()
    assert files.is_unfinished_write(str(leftover))
    files.remove_leftovers(file.parent)
    assert os.listdir(file.parent) == ["state.json"]


def test_git(wiki):
    wiki.write("pages/töpfern.md", "Ton.\n")
    wiki.commit("Add clay")
    assert git.git(wiki.root, "log", "-1", "--format=%s") == b"Add clay\n"
    assert git.git_line(wiki.root, "log", "-1", "--format=%s") == "Add clay"
    assert git.git_line(wiki.root, "config", "no.such") is None
    assert git.git_paths(wiki.root, "ls-files", "pages") == ["pages/töpfern.md"]
    assert git.read_blobs(wiki.root, ["HEAD:pages/töpfern.md"]) == [b"Ton.\n"]
    assert git.run_git(wiki.root, "config", "no.such").returncode == 1
    assert git.unknown_author(wiki.root) == ""
    with pytest.raises(git.GitError) as failure:
        git.git(wiki.root, "show", "no-such-commit")
    assert isinstance(failure.value, LoreError)


@pytest.mark.parametrize(
    ("mark", "codec"),
    [
        (b"", "utf-8"),
        (b"\xef\xbb\xbf", "utf-8"),
        (b"\xff\xfe", "utf-16-le"),
        (b"\xfe\xff", "utf-16-be"),
    ],
)
def test_text_is_decoded_and_saved_as_it_was(mark, codec):
    decoded = text.decode(mark + "Tön\r\n".encode(codec))
    assert decoded == ("Tön\r\n", codec, mark)
    assert decoded.newline == "\r\n"
    assert decoded.encode("Neu") == mark + "Neu".encode(codec)


def test_text_that_is_not_utf_8_keeps_its_bytes():
    decoded = text.decode(b"one\nT\xf6n")
    assert (decoded.readable, text.undecodable_line(decoded)) == ("one\nT\ufffdn", 2)
    assert decoded.encode(decoded.content) == b"one\nT\xf6n"
    assert text.well_formed(decoded.content) == "one\nT?n"


def test_text_helpers():
    assert text.split_lines("a\r\nb\fc\rd") == ["a\r\n", "b\fc\r", "d"]
    assert text.with_newlines("a\rb\n", "\r\n") == "a\r\nb\r\n"
    assert text.blank_line_after("a\n") == "\n"
    assert text.digest("abc", 8) == text.digest(b"abc")[:8] == "ba7816bf"
    assert text.one_line(" a\n b ") == "a b"
    assert (text.fold("TO\u0308N"), text.composed("O\u0308")) == ("tön", "Ö")
    assert text.few(["a", "b", "c"], 2) == "a, b and 1 more"
    assert text.line_at("a\r\nb", 3) == text.LineFinder("a\r\nb")(3) == 2


@pytest.mark.parametrize(
    ("question", "yes", "no"),
    [
        (layout.is_page, "pages/kiln.md", "inbox/kiln.md"),
        (layout.is_markdown, "KILN.MD", "kiln.txt"),
        (layout.is_hidden, "pages/.draft.md", "pages/kiln.md"),
        (layout.is_root_file, "index.md", "pages/index.md"),
        (layout.is_feedback, "pages/feedback/rule.md", "pages/rule.md"),
        (layout.is_source, "sources/manual.pdf", "sources/.gitkeep"),
        (layout.is_log, "log.md", "pages/log.md"),
        (layout.is_type_schema, "types/recipe.schema.json", "recipe.json"),
    ],
)
def test_layout_tells_what_a_path_is(question, yes, no):
    assert (question(yes), question(no)) == (True, False)


def test_layout_takes_a_path_apart():
    assert layout.stem("pages/clay/kiln.md") == "kiln"
    assert layout.parents("pages/clay/kiln.md") == ["pages", "pages/clay"]


def test_merging_and_diffs():
    base = b"a\nb\nc\n"
    assert merging.merge_cleanly(base, b"A\r\nb\r\nc\r\n", b"a\nb\nC\n") == b"A\r\nb\r\nC\r\n"
    assert merging.merge_cleanly(base, b"ours\n", b"theirs\n") is None
    shown = "".join(diffs.diff_lines("a.md", None, b"new\n"))
    assert shown == "--- /dev/null\n+++ a.md\n@@ -0,0 +1 @@\n+new\n"


def test_visibility(wiki, monkeypatch):
    monkeypatch.setenv("LORE_DEVICE", "studio")
    wiki.write(".loreignore", "pages/private/\n")
    visible = visibility.Visibility(Wiki(wiki.root))
    assert visible.allows_page("pages/kiln.md") and not visible.allows_page("sources/a.md")
    assert not any(map(visible.allows, ["pages/private/a.md", ".git/config", "../outside.md"]))
    here, there = {"visibility_scope": "machine:studio"}, {"visibility_scope": "machine:shed"}
    assert visibility.is_shared({}) and not visibility.is_shared(here)
    assert visibility.is_for_this_machine(here) and not visibility.is_for_this_machine(there)


def test_secrets():
    written = f"First line.\nUse {TOKEN} here."
    (secret,) = secrets.scan(written)
    kind, line, fingerprint, start, end = secret
    assert (line, written[start:end]) == (2, TOKEN)
    # Wikis store these, to allow a finding.
    assert fingerprint == secrets.fingerprint(TOKEN) == text.digest(TOKEN, 16)
    assert TOKEN not in secret.message()
    assert secrets.mask(written) == f"First line.\nUse REDACTED({kind}) here."
    assert secrets.scan(written, [fingerprint]) == []


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_page_is_parsed(codec):
    data = KILN.decode().encode(codec)
    parsed = parser.parse_page(data)
    assert (parsed.written, parsed.problems) == ({"title": "Kiln", "type": "concept"}, ())
    assert [(link.target, link.line) for link in parsed.links] == [("glaze", 7)]
    assert [heading.text for heading in parsed.headings] == ["Use", "Care"]
    assert parsed.line_of("type") == 3
    assert text.decode(data).content[parsed.body_start :] == edits.body_of(data)


def test_a_broken_page_has_problems_and_raises_nothing():
    assert parser.parse_page(b"---\ntitle: [\n---\n").problems
    (problem,) = parser.merge_markers("a\n<<<<<<< ours\n=======\n>>>>>>> theirs\n")
    assert (problem.line, problem.rule) == (2, "merge-marker")


def test_a_page_is_written():
    rendered = writer.render_page({"title": "Kiln", "gone": None}, "Hot.")
    assert rendered == "---\ntitle: Kiln\n---\n\nHot.\n"
    changed = writer.set_fields(KILN, {"type": None, "cone": 6}, "pages/kiln.md")
    assert changed == KILN.replace(b"type: concept", b"cone: 6")
    mended = writer.mend_quoting(b"---\ntitle: Kiln: a guide\n---\n")
    assert parser.parse_page(mended).written == {"title": "Kiln: a guide"}
    with pytest.raises(LoreError, match=r"pages/kiln\.md"):
        writer.set_fields(b"---\ntitle: [\n---\n", {"cone": 6}, "pages/kiln.md")


def test_a_body_is_edited():
    slowly = KILN.replace(b"## Care", b"Slowly.\n\n## Care")
    assert edits.inserted(KILN, "Slowly.", "Use") == slowly
    assert edits.inserted_after(KILN, 7, "Slowly.") == slowly
    assert edits.replaced(KILN, "Fire", "Bake") == KILN.replace(b"Fire", b"Bake")
    assert edits.replaced(KILN, "absent", "Bake") is None
    assert edits.with_body(KILN, "New.\n") == KILN[: KILN.index(b"## Use")] + b"New.\n"
    assert edits.with_footnotes(KILN, ["[^1]: Note."]) == KILN + b"\n[^1]: Note.\n"
    assert "updated" in parser.parse_page(edits.touched(KILN, "pages/kiln.md")).written


def test_links_are_resolved():
    resolver = Resolver(["pages/Glaze.md", "a/twin.md", "b/twin.md", "inbox/draft.md"])
    (link,) = parser.parse_page(KILN).links
    assert resolver.resolve(link, "pages/kiln.md") == "pages/Glaze.md"
    assert (resolver.find("twin", "b/page.md"), resolver.find("draft")) == ("b/twin.md", None)
    assert resolver.namesakes("twin.md") == ["a/twin.md", "b/twin.md"]
    assert list(map(resolver.shortest, ["pages/Glaze.md", "a/twin.md"])) == ["Glaze", "a/twin"]
    assert link_name("pages/Glaze.md") == "glaze"


def test_an_error_has_a_hint():
    error = LoreError("It broke.", "Mend it.")
    assert (str(error), error.with_hint, error.exit_code) == ("It broke.", "It broke. Mend it.", 1)


def test_a_programs_own_named_tuple():
    class Firing(NamedTuple):
        cone: int
        notes: Any = None

    assert Firing(6) == (6, None)
    assert Firing(cone=6)._replace(notes="slow")._asdict() == {"cone": 6, "notes": "slow"}


def test_a_change_is_gated_and_committed(wiki):
    with editing(Wiki(wiki.root)) as change:
        change.write("pages/kiln.md", page())
        change.log("note", "[[kiln]]")
        assert change.read("pages/kiln.md") == change.after.read("pages/kiln.md") == page().encode()
        written, removed, _findings, not_committed = change.apply(commit="Add the kiln")
    assert ("pages/kiln.md" in written, removed, not_committed) == (True, [], "")
    assert wiki.git("show", "HEAD:log.md").endswith(" note: [[kiln]]\n")

    with editing(Wiki(wiki.root)) as change:
        change.delete("pages/kiln.md")
        assert change.apply(dry_run=True).removed == ["pages/kiln.md"]
        change.write("pages/bad.md", page("Bad", updated=None))
        with pytest.raises(Refused) as refusal:
            change.apply()
        with pytest.raises(LoreError):
            change.write("../outside.md", "")
    assert "pages/bad.md" in [finding.path for finding in refusal.value.findings]
    assert os.listdir(wiki.root / "pages") == ["kiln.md"]


def test_a_program_is_run_with_a_time_limit(tmp_path):
    result = run_bounded(["cat"], tmp_path, os.environ, 60, stdin=b"clay")
    assert (result.returncode, result.stdout) == (0, b"clay")
    with pytest.raises(subprocess.TimeoutExpired):
        run_bounded(["sleep", "60"], tmp_path, os.environ, 0.1)
