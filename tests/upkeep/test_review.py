import pytest
from hypothesis import given
from hypothesis import strategies as st

from loregate.gate.change import editing
from loregate.upkeep.proposal import Edit, Proposal, proposal_file, read_proposal
from loregate.upkeep.review import propose, waiting
from tests.wikis import page

BODY = "One.\n\nTwo.\n\nThree.\n\nFour.\n"
KILN = "pages/kiln.md"


def file_proposal(wiki, files, **options):
    with editing(wiki) as change:
        path = propose(change, "Say it better", "repair", files, **options)
        change.apply()
    return path


@pytest.fixture
def proposal(wiki):
    wiki.write(KILN, page(body=BODY))
    wiki.commit()
    return file_proposal(wiki, {KILN: page(body=BODY.replace("One", "First"))})


texts = st.text(alphabet="a~\n\r é%\0-`", max_size=30)
contents = st.binary(max_size=30) | st.builds(
    str.encode, texts, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])
)


@given(contents, contents | st.none(), st.text(min_size=1), st.booleans())
def test_a_proposal_keeps_every_byte_even_when_resaved(base, new, path, resaved):
    edits = [Edit(path, base, new)]
    name, data = proposal_file(Proposal("Why: # not", "sync", edits))
    data = b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n") if resaved else data
    assert read_proposal(name, data) == Proposal("Why: # not", "sync", edits)


def test_list_show_accept(wiki, lore, proposal):
    (item,) = lore("review", "--json").json["items"]
    assert (item["path"], item["origin"], item["files"]) == (proposal, "repair", [KILN])
    assert "-One.\n+First.\n" in lore("review", "show", "kiln").out
    assert lore("review", "accept", "kiln", "--dry-run").code == 0
    assert "One." in wiki.read(KILN)
    assert lore("review", "accept", item["id"]).code == 0
    assert "First." in wiki.read(KILN)
    assert lore("review").out == "Nothing is waiting.\n"


def test_the_same_proposal_is_filed_once(wiki, proposal):
    assert file_proposal(wiki, {KILN: page(body=BODY.replace("One", "First"))}) == proposal
    assert file_proposal(wiki, {KILN: page(body=BODY)}) is None
    assert len(waiting(wiki)) == 1


def test_a_later_edit_is_merged_when_clean(wiki, lore, proposal):
    wiki.write(KILN, page(body=BODY.replace("Four", "Last")).replace("\n", "\r\n"))
    assert lore("review", "accept", "kiln").code == 0
    expected = page(body=BODY.replace("Four", "Last").replace("One", "First"))
    assert wiki.read(KILN) == expected.replace("\n", "\r\n")


def test_a_later_edit_that_clashes_is_kept(wiki, lore, proposal):
    mine = page(body=BODY.replace("One", "Mine"))
    wiki.write(KILN, mine)
    result = lore("review", "accept", "kiln")
    assert result.code == 1 and "has changed since" in result.err
    assert "clash" in lore("review", "show", "kiln").out
    assert wiki.read(KILN) == mine and len(waiting(wiki)) == 1


def test_an_edited_page_is_not_deleted(wiki, lore):
    wiki.write(KILN, page())
    file_proposal(wiki, {KILN: None})
    wiki.write(KILN, page(body="More.\n"))
    assert lore("review", "accept", "kiln").code == 1
    assert "More." in wiki.read(KILN)


def test_accepting_passes_the_gate(wiki, lore):
    file_proposal(wiki, {KILN: "No front matter.\n"})
    assert "no-front-matter" in lore("review", "accept", "kiln").err
    assert not (wiki.root / KILN).exists()


@pytest.mark.parametrize(
    "path", ["../out.md", ".git/config", ".lore/x.py", "extensions/hooks/x.sh", ".env", "review/x"]
)
def test_a_pulled_proposal_cannot_write_anywhere(wiki, lore, path):
    before = (wiki.root / ".git/config").read_bytes()
    wiki.write(*proposal_file(Proposal("Trust me", "sync", [Edit(path, None, b"x\n")])))
    assert lore("review", "accept", "sync").code == 1
    assert path == ".git/config" or not (wiki.root / path).exists()
    assert (wiki.root / ".git/config").read_bytes() == before


def test_settings_change_only_when_asked(wiki, lore):
    file_proposal(wiki, {".gitignore": "/inbox/\n*.bak\n"})
    remedy = lore("review", "accept", "repair").err.split("run: lore ")[1].split()
    assert lore(*remedy).code == 0
    assert "*.bak" in wiki.read(".gitignore")


def test_a_rejected_suggestion_does_not_come_back(wiki, lore):
    wiki.write(KILN, page())
    first = file_proposal(wiki, {KILN: page(body="A.\n")}, once=True)
    second = file_proposal(wiki, {KILN: page(body="B.\n")}, once=True)
    assert first != second and [item.path for item in waiting(wiki)] == [second]
    assert lore("review", "reject", "kiln").code == 0
    assert file_proposal(wiki, {KILN: page(body="C.\n")}, once=True) is None


def test_drafts_and_damaged_proposals_are_listed_and_recoverable(wiki, lore, proposal):
    wiki.write("review/idea.md", "Never committed.\n")
    wiki.write(proposal, wiki.read(proposal).replace('{"new"', '{"nwe"'))
    assert [item.kind for item in waiting(wiki)] == ["file", "damaged"]
    assert "line" in lore("review", "accept", "kiln").err
    assert "+Never committed." in lore("review", "show", "idea").out
    assert lore("review", "reject", "idea").code == lore("review", "reject", "kiln").code == 0
    (copy,) = wiki.state.glob("removed/*/review/idea.md")
    assert copy.read_text() == "Never committed.\n" and waiting(wiki) == []


def test_a_base_with_a_secret_is_not_copied(wiki, lore):
    secret = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dF3hJ5"
    wiki.write(KILN, page(body=f"{secret}\n"))
    assert secret not in wiki.read(file_proposal(wiki, {KILN: page()}))
    assert secret not in lore("review", "show", "kiln").out
    assert lore("review", "accept", "kiln").code == 0
    assert wiki.read(KILN) == page()


def test_another_machines_proposal_is_not_shown(wiki):
    file_proposal(wiki, {KILN: page(visibility_scope="machine:elsewhere")})
    assert waiting(wiki) == []
