"""Obsidian's own syntax, and the limits on what a page's HTML, embeds and formulas can do."""

import hashlib
import io
import tarfile

import pytest

from loregate.reader import mermaid
from loregate.reader.markup.render import MAX_EMBEDS
from loregate.reader.markup.typesetting import Typesetter
from tests.reader.rig import parsed, texts, view
from tests.support.reading import add_source
from tests.wikis import TOKEN, page
from vault.secrets import mask

WEEK = """# Week
## Monday
### Notes
Rain. ^rain
## Tuesday
### Notes
Sun[^1], see [[#Monday]].

- Load ^load
  - Shelves
- Fire

^jobs

| Cone |
|---|
| Six |
^cones

> Slowly,
> he said.
^said

```
hold
```
^code
## Step 1
## Step
## Step
Second.
## C# and [[glaze|glazes]] ^sharp
<a name="end"></a>Last.

[^1]: [[kiln]] "stoneware at 1260 degrees"
"""


@pytest.fixture
def prose(studio, site):
    def show(body):
        studio.write("pages/note.md", page("Note", body))
        return view(site, "read/pages/note.md").select_one(".prose")

    return show


def test_formulas_keep_their_signs_and_prices_stay_text(prose):
    note = prose(
        "$a*b + c*d$ costs $5 and $10, or \\$x\\$, or `$y$`.\n\n$$\na\n- b\n=\nc\n$$\n\n"
        "> [!note]\n> $$\n> x\n> > y\n> $$\n\n| $\\|z\\|$ |\n|---|\n\n$\\frac{1}{$ $\\nosuch$\n\n"
        "$\\newcommand{\\R}[1]{#1+#1}$ $\\R{k}$ $$\\begin{split}p&=q\\end{split}\\tag{7}$$\n"
        "$$\\text{if $n$}$$ $\\def\\a#1{\\a{#1#1#1#1#1#1#1#1#1}}\\a x$ $" + "{" * 50_000 + "$\n"
    )
    shown = ["a∗b+c∗d", "a−b=c", "x>y", "|z|", "", "k+k", "p=q(7)", "if n"]
    assert texts(note, "math") == shown
    assert "costs $5 and $10, or $x$, or $y$." in note.text
    assert not note.select("li, h1, em")
    bad = texts(note, ".bad-formula")
    assert (bad[:2], len(bad)) == (["$\\frac{1}{$", "$\\nosuch$"], 4)


def test_variables_and_two_prices_stay_text(prose):
    typed = "$HOME/$PATH, ${A}:${B}, $user@$host, US$5 and 5$, $1.50 or 2$"
    note = prose(f"{typed}; $k-$means, $AB$s, CO$_2$, $2 + 3$")
    assert note.text.startswith(typed)
    assert len(note.select("math")) == 4


def test_a_source_s_wrapped_lines_are_joined_but_a_verse_keeps_its_own(studio, site):
    wrapped = "A kiln must cool for twelve hours before it is opened, or\nthe glaze will craze."
    studio.write("sources/notes.md", f"{wrapped}\n\nClay,\nfire,\nash\n")
    paragraphs = view(site, "read/sources/notes.md").select(".prose p")
    assert [len(it.select("br")) for it in paragraphs] == [0, 2]


def test_everyday_tex_is_set_but_the_converter_defines_nothing():
    everyday = (
        r"\textcolor{red}{x} \iff \stackrel{a}{=} \bra{a} \color{#ff0000} y",
        r"\sum_{\substack{i\\j}} \text{max_len & #1} \mbox{a}",
        r"\require{cancel} \mathop{\mathrm{max}}\limits_x \begin{smallmatrix}a\end{smallmatrix}",
        r"\DeclareMathOperator{\tr}{tr} \tr A \begin{eqnarray}a&=&b\end{eqnarray} \bullet",
        r"\Large x",
    )
    for tex in everyday:
        assert Typesetter().formula(tex, is_block=True).startswith("<math"), tex
    assert Typesetter().formula(r"a=1 \\ b=2", is_block=True).count("<mtr>") == 2
    for tex in (r"\gdef\a{x}\a", r"\providecommand{\a}{x}\a", r"\def \a {x}\a", r"\let\a\b"):
        assert "not supported" in Typesetter().formula(tex, is_block=True)


def test_a_source_shows_formulas_and_raised_text_and_a_quote_in_them(studio, site):
    text = "So $E = mc^2$ for H<sub>2</sub>O,\n10<sup>3</sup> ~~times~~ #one.\n"
    add_source(studio, "sources/paper.pdf", text)
    paper = view(site, "read/sources/paper.pdf", quote="So $E = mc")
    assert texts(paper, ".prose :is(math, sub, sup, s, br, .tag)") == ["E=mc2", "2", "3", "times"]
    assert "".join(texts(paper, "mark.quote")) == "SoE=mc2"


def test_each_anchor_has_one_place(studio, site, prose):
    studio.write("pages/week.md", page("Week", WEEK))
    week = view(site, "read/week")
    ids = [tag["id"] for tag in week.select("[id]")]
    assert len(ids) == len(set(ids))
    following = {
        **{"Tuesday#Notes": "Sun", "Week#Monday#notes": "Rain", "Notes": "Rain", "Step 1": "Step"},
        **{"step-1": "Step", "C# and glaze glazes": "Last", "^sharp": "Last"},
    }
    links = prose(" ".join(f"[[week#{anchor}]]" for anchor in following)).select("a")
    for link, words in zip(links, following.values(), strict=True):
        assert (
            week.find(id=link["href"].partition("#")[2]).find_next_sibling().text.startswith(words)
        )
    assert week.find(id=prose("[[week#end]]").a["href"].partition("#")[2]).parent.text == "Last."


def test_a_page_that_git_ignores_has_anchors_too(studio, prose):
    studio.write(".gitignore", "note.md\n")
    assert prose("## Top\n[[#Top]]").a["href"].endswith("#h-top")


def test_an_embed_shows_its_section_or_block(studio, prose):
    studio.write("pages/week.md", page("Week", WEEK))
    parts = {
        **{"Monday": "Monday Notes Rain.", "^rain": "Rain.", "^load": "Load Shelves"},
        **{"^jobs": "Load Shelves Fire", "^cones": "Cone Six", "^said": "Slowly, he said."},
        **{"^code": "hold", "Monday#Notes": "Notes Rain."},
    }
    note = prose("".join(f"![[week#{it}]]\n" for it in parts) + "![](glaze.md)")
    for title in note.select(".embed-title"):
        title.decompose()
    assert texts(note, ".embed") == [*parts.values(), "Celadon needs a reducing atmosphere."]
    assert not note.select("[id]")
    assert not prose("![[week#^sharp]]").select(".note")  # the last section, above the footnotes
    assert texts(prose("A[^1]\n\n[^1]: Note.\n\nB"), "p") == ["A1", "B", "Note."]
    tuesday = prose("![[week#Tuesday]] ![[week#Friday]]")
    assert tuesday.select(".embed .cite.verified")
    assert tuesday.find("a", string="Monday")["href"].endswith("week.md#h-monday")
    assert texts(tuesday, ".not-embedded") == ["(the page has no such section or block)"]


def test_an_embed_hides_what_a_page_would_and_its_work_is_bounded(studio, prose):
    studio.write("pages/key.md", page("Key", f"It is {TOKEN}.\n"))
    note = prose("![[faraway]] ![[diary]] ![](../private/diary.md) ![[key]] ![[log]] ![[note]]")
    assert len(note.select(".embed")) == 2
    assert "unseen" not in str(note)
    assert TOKEN not in str(note)
    assert texts(note, ".not-embedded") == ["(it embeds itself)"]
    for level in range(6):
        studio.write(f"pages/fan{level}.md", page(f"Fan {level}", f"![[fan{level + 1}]]\n" * 6))
    fan = prose("![[fan0]]")
    assert len(fan.select(".embed")) == MAX_EMBEDS
    assert not fan.select(".embed .embed .embed .embed .embed")


def test_html_is_kept_but_cannot_pose_as_the_reader(studio, prose):
    studio.write("pages/cone.png", b"picture")
    note = prose(
        '<span class="verdict loud verified" id="finder" data-passage style="position: fixed; '
        'color: red">Sure</span> <span style="background: url(/a)">of</span> the <code> tag in '
        "List<T>\n\n<name>\n*is* text\n\n> [!tip]\n> </div>Inside\n\n"
        "<details><summary>More</summary>\n\n**Bold**\n\n</details>\n\n"
        '<table><tr><td colspan="2"><a href="glaze.md">G</a> [[kiln]] [a](kiln.md) &amp;'
        '<img src="cone.png" width="20"><img src="https://example.com/a.png" alt="far"></table>\n'
    )
    assert [span.attrs for span in note.select("p span")] == [
        {"id": "a-finder", "class": ["loud"], "data-style": "color:red"},
        {},
    ]
    assert texts(note, "p")[:2] == ["Sure of the <code> tag in List<T>", "<name> is text"]
    assert texts(note, ".callout")[0].endswith("Inside")
    assert texts(note, "details strong, td[colspan]") == ["Bold", "G kiln [a](kiln.md) &far"]
    assert [it["class"] for it in note.select("td a")] == [["page"], ["page"], ["external"]]
    assert [(it["src"][-14:], it["width"]) for it in note.select("img")] == [
        ("pages/cone.png", "20")
    ]


def test_highlights_tags_notes_tasks_and_line_breaks(studio, prose):
    body = (
        "==a **b** `==`== ==好。==的 x == y === z [==in==](kiln.md) \\==no== (a+b)^2\n\n"
        "#fire/gas, #1984 #y1984 a#b \\#no `#no` [see #no](kiln.md) #窯\n\n"
        'One[^1]\ntwo^[A *note*\\!]\nthree^[[[kiln]] "at 999 degrees"]\n\n'
        "- [-] Dropped\n\n[^1]: Own.\n"
    )
    note = prose(body)
    assert texts(note, ".marked") == ["a b ==", "好。", "in"]
    assert note.p.text.endswith("==no== (a+b)^2")
    assert texts(note, ".tag") == ["#fire/gas", "#y1984", "#窯"]
    assert note.select_one(".tag")["href"].endswith("/pages?tag=fire%2Fgas")
    assert [it["class"][1] for it in note.select(".cite")] == ["plain", "plain", "failed"]
    assert texts(note, "#n-2, li:has([checked])") == ["Dropped", "2A note!"]
    assert len(note.select("br")) == 2
    studio.write(".obsidian/app.json", '{"strictLineBreaks": true}')
    assert not prose(body).select("br")


def test_named_and_inline_footnotes_are_numbered_as_they_come(prose):
    note = prose(
        "A[^why] B^[Inline.] C[^2] D[^why]\n\n[^spare]: Spare.\n[^2]: Two.\n[^why]: Why.\n"
    )
    assert texts(note, ".cite") == ["1", "3", "2", "1"]
    assert texts(note, ".note") == ["1Why.", "2Two.", "3Inline.", "4Spare."]


def test_a_link_may_open_zotero_or_a_note_in_obsidian(prose):
    allowed = ["zotero://select/items/1", "obsidian://open?vault=a", "tel:123"]
    note = prose(" ".join(f"[a]({it})" for it in (*allowed, "obsidian://new?name=a")))
    assert [it.get("href") for it in note.select("a")] == [*allowed, None]


def test_an_svg_is_masked_and_sandboxed(studio, site):
    photo = f'<image href="data:image/png;base64,iVBOR/AKIA{"Q7ZX2MB4" * 2}/w=="/></svg>'
    assert mask(photo) != photo
    studio.write("pages/icon.svg", f"<svg><text>{TOKEN}</text>{photo}")
    studio.write("private/plan.svg", "<svg/>")
    icon = site.get("image/pages/icon.svg")
    assert icon.text.startswith("<svg><text>REDACTED")
    assert icon.text.endswith(photo)
    assert icon.headers["Content-Security-Policy"].startswith("default-src 'none';")
    assert icon.headers["Content-Security-Policy"].endswith("; sandbox")
    assert site.get("image/private/plan.svg").status_code == 404


def test_mermaid_is_fetched_once_and_only_the_pinned_script_is_served(site, tmp_path, monkeypatch):
    def refusal():
        return parsed(site.get("mermaid.js"), 409).text

    view(site, "")
    monkeypatch.setenv("LORE_CACHE", str(tmp_path / "cache"))
    package, npm = tmp_path / f"mermaid-{mermaid.VERSION}.tgz", tmp_path / "npm"
    npm.write_text(f"#!/bin/sh\nmv {package} .\n")
    npm.chmod(0o755)

    def publish(script):
        with tarfile.open(package, "w:gz") as archive:
            member = tarfile.TarInfo("package/dist/mermaid.min.js")
            member.size = len(script)
            archive.addfile(member, io.BytesIO(script))

    monkeypatch.setattr(mermaid, "SHA256", hashlib.sha256(b"right").hexdigest())
    monkeypatch.setattr(mermaid, "which", lambda _: None)
    assert "npm, which is not installed" in refusal()
    monkeypatch.setattr(mermaid, "which", lambda _: str(npm))
    assert "could not fetch" in refusal()
    publish(b"wrong")
    assert "as its makers published it" in refusal()
    publish(b"right")
    assert [site.get("mermaid.js").text for _ in range(2)] == ["right", "right"]
    (tmp_path / f"cache/mermaid/{mermaid.VERSION}.js").write_text("changed")
    assert "could not fetch" in refusal()
