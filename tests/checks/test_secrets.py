import json
import re

import pytest

from tests.wikis import page
from vault.secrets import scan

TOKEN = "ghp_" + "aB3" * 12
TEXT = f"Première ligne\r\nUse {TOKEN}\r\n"


@pytest.mark.parametrize(
    ("path", "data"),
    [
        ("review/a.md", TEXT.encode()),
        ("sources/a.txt", TEXT.encode("utf-16")),
        ("assets/a.ps1", TEXT.encode("utf-16-le")),
        (".obsidian/data.json", TEXT.encode("latin-1")),
        ("a.log", b"\0" + TEXT.replace("\n", "").encode()),
    ],
    ids=["review", "utf-16", "no-mark", "latin-1", "nul-and-cr"],
)
def test_any_text_file_is_scanned_and_the_secret_never_printed(wiki, lore, path, data):
    wiki.write(path, data)
    wiki.git("add", "-A")
    wiki.write(path, "Clean on disk, but not as staged.")
    result = lore("check", "integrity")
    assert (result.code, f"{path}:2: error: This looks like" in result.out) == (1, True)
    assert TOKEN not in result.out + result.err


def test_the_printed_remedy_allows_that_value_alone(wiki, lore):
    wiki.write("pages/tokenizer-notes.md", page(body=TEXT))
    wiki.configure("[secrets]\n" + re.search(r"`(allow = .*?)`", lore("lint").out)[1])
    assert lore("lint").code == 0
    wiki.write("pages/b.md", page(body=TOKEN + "x"))
    assert lore("lint").code == 1


def test_an_old_secret_does_not_excuse_a_new_one(wiki, lore):
    wiki.write("a.txt", TEXT)
    wiki.commit()
    wiki.write("a.txt", TEXT.replace("aB3", "cD4"))
    wiki.git("add", "-A")
    assert lore("check", "integrity").code == 1


def test_real_vaults_raise_no_false_alarm(shared):
    files = list((shared / "data/vaults").rglob("*.md"))
    assert len(files) > 100
    assert [file for file in files if scan(file.read_text(errors="replace"))] == []


def test_a_name_is_scanned_too_and_never_printed(wiki, lore):
    wiki.write(f"pages/{TOKEN}.md", page())
    wiki.git("add", "-A")
    result = lore("check", "integrity")
    assert (result.code, "pages/REDACTED(github-token).md:1: error" in result.out) == (1, True)
    assert TOKEN not in result.out + result.err + lore("lint", "--json").out
    wiki.git("reset", "-q")
    assert lore("sync").code == 1
    assert TOKEN not in wiki.git("ls-tree", "-r", "HEAD")


def test_verify_and_review_never_print_a_name_either(wiki, lore):
    wiki.write(f"pages/{TOKEN}.md", page(verify_by_date="2020-01-01"))
    wiki.write(f"review/{TOKEN}.md", "A note.\n")
    shown = json.loads(lore("review", "--json").out)["items"][0]["id"]
    for command in (["verify"], ["review"], ["review", "show", shown]):
        for flags in ([], ["--json"]):
            printed = lore(*command, *flags).out
            assert "REDACTED(github-token)" in printed and TOKEN not in printed


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("password: “VALUE”", 1),
        ("password:: VALUE", 1),
        ("| Site | Password |\n|---|---|\n| shop | VALUE |", 1),
        ("`tool --password VALUE`", 1),
        ("GROQ_KEY=gsk_" + "aBcD" * 13, 1),
        ("Password: 1Password", 0),
        ("second_pass=v2.1.0", 0),
    ],
    ids=["quotes", "dataview", "column", "flag", "vendor", "remark", "version"],
)
def test_a_staged_page_is_refused_for_a_credential_and_not_for_a_note(wiki, lore, body, code):
    wiki.write("pages/a.md", page(body=body.replace("VALUE", "Tr0ub" + "4dor")))
    wiki.git("add", "-A")
    result = lore("check", "integrity")
    assert (result.code, "[secret]" in result.out) == (code, bool(code))
