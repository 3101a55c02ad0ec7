"""The gate on citations of code, and what happens when the code moves on."""

import os
import shutil

import pytest

from loregate.gate.change import editing
from loregate.gate.check import Refused
from loregate.gate.engine import gate
from loregate.sources import code
from tests.support.code import RETRY
from tests.wikis import page
from vault.snapshot import head_and_staged

AT = "<code:shop/src/retry.py>"
PAGE = "pages/retries.md"
CITED = [("shop", "src/retry.py", "MAX_TRIES = 3")]


def findings(wiki):
    wiki.git("add", "-A")
    return gate(*head_and_staged(wiki))


def rules(wiki):
    return [(found.severity, found.rule) for found in findings(wiki)]


def forget(wiki):
    """As on a machine that did not write the page."""
    shutil.rmtree(wiki.state / "cache")


@pytest.mark.parametrize(
    "quote",
    [
        '"MAX_TRIES = 3"',
        '"`MAX_TRIES = 3`"',
        r'"MAX\_TRIES = 3"',
        r'"re.compile(r"\d+\n")"',
        r'"re.compile(r\"\d+\n\")"',
        r'"re.compile(r\"\\d+\\n\")"',
        '"log(“try”, “again”)"',
        '""""Fetch it, or say "no".""""',
        r'"range(MAX_TRIES):\n    log(\"try\""',
        '"range(MAX_TRIES):\n  log("try", "again")"',
        '"def fetch(url, sep=", "): ... return url.split(" ")"',
        '"handlers[attempt](url)  # <!-- [[ -f x ]] 100%% `once"',
    ],
)
def test_a_true_quote_passes_in_silence(shop, wiki, quote):
    shop.cite(f"{AT} {quote}")
    assert findings(wiki) == []


@pytest.mark.parametrize(
    ("note", "said"),
    [
        (f'{AT} "MAX_TRIES = 4"', "closest line is: MAX_TRIES = 3"),
        (f'{AT} "TRIES = 3"', "closest line is: MAX_TRIES = 3"),
        (f'{AT} "max_tries = 3"', "does not have"),
        (f'{AT} "MAX_TRIES ... 100"', "does not have"),
        (f'{AT} "range(MAX_TRIES):\n  log("try", "later")"', 'is: log("try", "again")'),
        (f'{AT} "MAX_TRIES = 3" and "sleep(60)"', "sleep(60)"),
        ('<code:Shop/src/other.py> "MAX_TRIES = 3"', "not a file in the checkout"),
        ('<code:shop/src> "MAX_TRIES = 3"', "not a file in the checkout"),
        ("<code:shop/src/other.py>", "not a file in the checkout"),
        ('<code:shop/../outside.txt> "kept outside"', "not inside"),
        ('<code:shop/link.txt> "kept outside"', "not inside"),
        ('<code:shop/.git/config> "[core]"', "not inside"),
        ('<code:shop//srv/a.py> "x"', "not inside"),
        ('<code:shop/pipe.txt> "x"', "not a file"),
        ('<code:shop/a%00.py> "x"', "not inside"),
    ],
)
def test_an_invented_quote_is_refused(shop, wiki, note, said):
    (shop.root.parent / "outside.txt").write_text("kept outside")
    (shop.root / "link.txt").symlink_to("../outside.txt")
    os.mkfifo(shop.root / "pipe.txt")
    shop.cite(note)
    (found,) = findings(wiki)
    assert (found.severity, found.rule) == ("error", "unverified-code")
    assert said in str(found)


def test_a_write_is_refused_too(shop, wiki):
    with pytest.raises(Refused, match="closest line"), editing(wiki) as change:
        change.write(PAGE, page("Retries", f'Few.[^1]\n\n[^1]: {AT} "MAX_TRIES = 9"\n').encode())
        change.apply()


def test_a_file_that_is_too_large_cannot_vouch_and_is_not_drift(shop, wiki, monkeypatch):
    monkeypatch.setattr(code, "MAX_CODE_BYTES", 10)
    shop.cite()
    assert rules(wiki) == [("error", "unverified-code")]
    assert not code.Checkouts(wiki).has_changed(CITED)


@pytest.mark.parametrize("path", [".env", "local.cfg", "src/keys.py"])
def test_the_closest_line_gives_away_no_secret(shop, wiki, path):
    value = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6" if path.endswith("py") else "plum-tree"
    shop.write("local.cfg\n", ".gitignore")
    shop.write(f"THE_SETTING_OF_THE_SHOP = '{value}'\n", path)
    shop.cite(f'<code:shop/{path}> "THE_SETTING_OF_THE_SHOP = 1"')
    (found,) = findings(wiki)
    assert value[4:] not in str(found)
    assert ("REDACTED" in found.hint) == path.endswith("py")


def test_a_project_cannot_claim_the_home_folder(wiki, home, lore):
    (home / "diary.txt").write_text("private words")
    wiki.write("projects/me/index.md", page("Me", type="project-index", working_dir=home))
    assert code.Checkouts(wiki).state(code.CodeCitation("me", "diary.txt", "x")) == code.NO_CHECKOUT


def test_without_the_checkout_it_passes(shop, wiki, lore):
    shutil.rmtree(shop.root)
    shop.cite(f'{AT} "anything"')
    assert findings(wiki) == []
    assert lore("verify", "--json").json["findings"] == []


@pytest.mark.parametrize("note", [AT, '<code:src/retry.py> "MAX_TRIES = 3"'])
def test_a_citation_that_cannot_be_checked_is_pointed_out(shop, wiki, note):
    shop.cite(note)
    assert rules(wiki) == [("warning", "unchecked-code")]


@pytest.mark.parametrize(
    ("text", "has_changed"),
    [
        ("import os\r\n\r\nclass A:\r\n\tMAX_TRIES  =  3  # few\r\n", False),
        ("MAX_TRIES = 30\n", True),
        ("MAX_TRIES = 3.5\n", True),
        ("OLD_MAX_TRIES = 3\n", True),
        (None, True),
    ],
)
def test_verify_and_lint_mark_changed_code(shop, wiki, lore, text, has_changed):
    shop.cite()
    wiki.commit()
    assert "code changed" not in lore("lint").out
    if text is None:
        (shop.root / "src/retry.py").unlink()
    else:
        shop.write(text)
    assert code.Checkouts(wiki).has_changed(CITED) == has_changed
    for command in ("verify", "lint"):
        result = lore(command)
        assert (result.code, "code changed" in result.out) == (0, has_changed)


def test_drift_refuses_no_edit_move_or_merge(shop, wiki, lore):
    shop.cite()
    shop.cite(f"{AT} `return url`", "limits")
    wiki.commit()
    shop.drift()
    forget(wiki)
    wiki.write(PAGE, wiki.read(PAGE).replace("limited", "few").replace("S = 3", "S\n    = 3"))
    assert rules(wiki) == [("warning", "code-changed")]
    wiki.commit()
    for command in (["verify", PAGE], ["mv", PAGE, "pages/a.md"], ["merge", "a", "limits"]):
        assert lore(*command).code == 0
        assert ("error", "unverified-code") not in rules(wiki)
        wiki.commit()
    assert f'[^2]: {AT} "MAX_TRIES\n    = 3"' in wiki.read("pages/limits.md")
    assert "pages/limits.md" in lore("verify").out


def test_drift_between_a_write_and_its_commit_only_warns(shop, wiki):
    shop.cite()
    assert findings(wiki) == []
    shop.drift()
    assert rules(wiki) == [("warning", "code-changed")]
    wiki.commit()
    shop.cite(name="another")
    assert rules(wiki) == [("error", "unverified-code")]


def test_drift_refuses_no_merge_of_branches(shop, wiki, lore):
    wiki.git("checkout", "-qb", "other")
    shop.cite()
    wiki.commit()
    wiki.git("checkout", "-q", "main")
    wiki.write("pages/else.md", page("Else"))
    wiki.commit()
    shop.drift()
    wiki.git("merge", "--no-commit", "other")
    assert lore("check", "integrity").code == 0


def test_any_worktree_vouches_and_a_session_goes_by_its_own(shop, wiki):
    worktree = shop.root / ".worktrees/feature"
    shop.git("worktree", "add", "-q", worktree)
    os.utime(shop.root / "src/retry.py", (0, 0))
    (worktree / "src/retry.py").write_text("MAX_TRIES = 7\n")
    shop.cite(f'{AT} "MAX_TRIES = 7"')
    assert findings(wiki) == []
    assert code.Checkouts(wiki, str(worktree / "src")).has_changed(CITED)
    assert not code.Checkouts(wiki, str(shop.root)).has_changed(CITED)
    assert not code.Checkouts(wiki).has_changed(CITED)


def test_a_forgotten_worktree_hides_no_change(shop, wiki, tmp_path):
    shop.git("worktree", "add", "-q", tmp_path / "old")
    os.utime(tmp_path / "old/src/retry.py", (0, 0))
    shop.drift()
    assert (tmp_path / "old/src/retry.py").read_text() == RETRY
    assert code.Checkouts(wiki).has_changed(CITED)


def test_export_keeps_a_citation_as_it_is(shop, wiki, lore, tmp_path):
    note = f'{AT} "handlers[attempt](url)  # <!-- [[ -f x ]] 100%% `once"'
    shop.cite(note)
    wiki.commit()
    assert lore("export", "--okf", tmp_path / "out").code == 0
    assert note in (tmp_path / "out" / PAGE).read_text()


def test_a_renamed_project_keeps_its_pages_and_citations(shop, wiki, lore):
    shop.cite(f'{AT} "MAX_TRIES = 3" and "return url"', project="shop")
    wiki.commit()
    shop.drift()
    moved = lore("mv", "projects/shop", "projects/store")
    assert moved.code == 0 and "unchecked-code" not in moved.err
    assert '<code:store/src/retry.py> "MAX_TRIES = 3" and' in wiki.read(PAGE)
    assert "project: store" in wiki.read(PAGE)
    forget(wiki)
    assert [each for each in rules(wiki) if "code" in each[1]] == [("warning", "code-changed")]
