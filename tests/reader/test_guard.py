import shutil

import pytest

from loregate.gate.change import editing
from loregate.upkeep.review import propose
from tests.reader.rig import parsed, texts, view
from tests.wikis import TOKEN, make_wiki, page
from vault.machine import trust

VIEWS = [
    *("", "pages", "sources", "search?q=kiln", "search?q=unsee&fragment=1", "search", "graph"),
    *("graph.json", "health", "review", "ask", "ingest", "traces", "wikis", "read/log.md"),
    *("projects", "?fragment=1"),
    *(
        "read/pages/kiln.md",
        "read/glaze",
        "read/sources/manual.pdf",
        "history/log.md",
        "history/pages/kiln.md",
    ),
]


def test_nothing_is_shown_without_the_token(site):
    site.cookies.clear()
    for address in [*VIEWS, "?token=wrong", "?token=", "?token=é"]:
        refusal = site.get(address)
        assert (refusal.status_code, "kiln" in refusal.text.lower()) == (403, False), address
    assert (
        site.post(f"ask?token={site.tokens.token}", data={"question": "Kiln?"}).status_code == 403
    )


def test_the_token_moves_into_a_cookie_and_a_ticket_works_once(site):
    ticket = site.tokens.new_ticket()
    for token, status in ((ticket, 303), (ticket, 403), (site.tokens.token, 303)):
        site.cookies.clear()
        answer = site.get(f"{site.origin}//pages?token={token}", follow_redirects=False)
        assert answer.status_code == status
    assert answer.headers["Location"] == "/pages"
    assert "HttpOnly" in answer.headers["Set-Cookie"]
    assert "SameSite=strict" in answer.headers["Set-Cookie"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "wiki.example:4873", "Origin": "http://wiki.example:4873"},
        {"Host": "127.0.0.1:4874", "Origin": "http://127.0.0.1:4874"},
        {"Origin": "http://127.0.0.1:4874"},
        {"Origin": "null"},
    ],
)
def test_another_host_or_origin_is_refused_even_with_the_token(wiki, open_reader, headers):
    site = open_reader(wiki)
    headers = {**headers, "Cookie": f"{site.tokens.cookie}={site.tokens.token}"}
    assert site.get("pages", headers=headers).status_code == 403
    assert site.post("ask", data={"question": "Kiln?"}, headers=headers).status_code == 403


def test_only_a_read_may_come_without_an_origin(site):
    del site.headers["Origin"]
    assert site.get("pages").status_code == 200
    assert site.post("ask", data={"question": "Kiln?"}).status_code == 403


def test_no_view_shows_what_is_hidden_or_secret_and_each_has_the_policy(studio, site):
    studio.write(
        "pages/kiln.md", page("Kiln", f"The kiln's key is {TOKEN} for [[glaze]].\n", key=TOKEN)
    )
    studio.commit(f"Add {TOKEN}")
    for address in VIEWS:
        answer = site.get(address)
        assert answer.status_code == 200, address
        for hidden in ("unseen", "faraway", "diary", "payslip", TOKEN):
            assert hidden not in answer.text, address
        policy = answer.headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'; script-src 'self'; style-src 'self';")


def test_no_path_leaves_the_wiki_or_reaches_a_hidden_file(studio, site, tmp_path):
    (tmp_path / "outside.md").write_text(page("Outside"))
    (tmp_path / "outside.png").write_bytes(b"picture")
    (studio.root / "pages/out.md").symlink_to(tmp_path / "outside.md")
    (studio.root / "pages/out.png").symlink_to(tmp_path / "outside.png")
    studio.write("private/plan.png", b"picture")
    paths = [
        *("pages/faraway.md", "private/diary.md", "sources/payslip.pdf.md", ".git/config"),
        *("..%2Foutside.md", str(tmp_path / "outside.md"), "pages/out.md", "pages/out.png"),
        *("private/plan.png", "lore.toml", "%00"),
    ]
    for place in ("read", "history", "image"):
        assert {site.get(f"{place}/{path}").status_code for path in paths} == {404}
    assert site.get(f"{site.origin}/static/..%2Fapp.py").status_code == 404


def test_the_picker_opens_only_known_wikis_and_never_writes_to_them(site, open_reader, tmp_path):
    known, stranger, gone = (make_wiki(tmp_path / name) for name in ("known", "stranger", "gone"))
    known.write("pages/clay.md", page("Clay"))
    for code in (".lore/lore", ".git/hooks/pre-commit"):
        known.write(code, f"#!/bin/sh\ntouch {tmp_path}/ran\n").chmod(0o755)
    with editing(known) as change:
        propose(change, "Drop it", "repair", {"pages/clay.md": None})
        change.apply()
    trust(known.root), trust(gone.root), shutil.rmtree(gone.root)

    _, other = (link["href"] for link in view(site, "wikis").select("main .entry"))
    assert texts(view(site, f"{other}read/clay"), "h1") == ["Clay"]
    assert not view(site, f"{other}review").select("form[method=post]")
    view(site, f"{other}health")
    for write in ("review/accept", "review/reject", "ask/save", "ingest?name=a.txt"):
        assert "reading only" in parsed(site.post(site.origin + other + write), 403).text
    assert not (tmp_path / "ran").exists()
    assert site.get(str(open_reader(stranger).base_url)).status_code == 404


def test_a_fault_is_a_sentence(studio, site, monkeypatch):
    assert "larger than 64 KiB" in parsed(site.post("ask", content=b"x" * 70_000), 400).text
    assert "question is empty" in parsed(site.post("ask", data={"question": " "}), 400).text
    monkeypatch.setattr("loregate.reader.views.ask.traces", None)
    assert "This is a bug in lore" in parsed(site.get("traces"), 500).text
    studio.write("lore.toml", "[wiki\n")
    assert "lore.toml:1" in parsed(site.get("read/pages/kiln.md"), 409).text
