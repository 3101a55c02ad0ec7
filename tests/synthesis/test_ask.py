import pytest

from loregate.sources.text import Provenance, render_source
from loregate.synthesis.ask.answer import ask
from loregate.synthesis.ask.save import save_answer
from tests.support.models import Raw
from tests.wikis import TOKEN, page
from vault.errors import LoreError
from vault.machine import device
from vault.text import digest

QUESTION = "How hot is the kiln, and when is the thermocouple replaced?"
HOT = ("It reaches 1260 degrees.", "pages/kiln.md", "fires stoneware at 1260 degrees")
WEAR = ("After 200 firings.", "sources/manual.pdf", "Replace the thermocouple after two hundred")
INVENTED = ("It reaches 1400 degrees.", "pages/kiln.md", "fires stoneware at 1400 degrees")


def reply(*said, read=(), search=()):
    statements = [
        {"text": text, "citations": [{"path": path, "quote": quote}] if path else []}
        for text, path, quote in said
    ]
    return {"statements": statements, "read": list(read), "search": list(search)}


def test_it_reads_in_order_and_checks_each_citation(studio, model, lore):
    model.on("ask", reply(HOT, WEAR))
    result = lore("ask", QUESTION, "--json")
    assert (result.code, result.json["status"]) == (0, "sound")
    assert result.json["answer"] == "It reaches 1260 degrees.[^1]\n\nAfter 200 firings.[^2]"
    assert [(c["path"], c["page"], c["verdict"]) for c in result.json["citations"]] == [
        ("pages/kiln.md", None, "verified"),
        ("sources/manual.pdf", 2, "verified"),
    ]
    (material,) = model.materials("ask")
    assert "pages/glaze.md: Glaze" in material["catalogue"]
    assert [one["kind"] for one in material["passages"]] == ["page", "neighbour", *["source"] * 2]
    assert "unseen" not in str(material)
    assert studio.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "said",
    [
        INVENTED,
        ("Hot.", "pages/faraway.md", "An unseen kiln nowhere"),
        ("Hot.", "pages/clay.md", "Clay shrinks by a tenth"),
        ("Hot.", "pages/glaze.md", "fires stoneware at 1260 degrees"),
        ("Hot.", "pages/kiln.md", "The"),
        ("Hot.", "pages/kiln.md", ""),
        ("Hot.[^1]", "", ""),
        ('It says "the kiln is never safe to touch".', *HOT[1:]),
    ],
)
def test_what_fails_is_marked_and_cannot_be_saved(studio, model, lore, said):
    studio.write("pages/clay.md", page("Clay", "Clay shrinks by a tenth.\n"))
    model.on("ask", reply(said))
    result = lore("ask", QUESTION, "--save")
    assert result.code == 1
    assert "Nothing in this answer could be verified" in result.out
    assert "**Unverified.**" in result.out
    assert "nothing that can be saved" in result.err
    assert not (studio.root / "pages/syntheses").exists()


def test_a_real_quote_from_a_part_that_was_not_read_fails(studio, model):
    filler = "Nothing of note stands in this paragraph.\n\n" * 300
    studio.write(
        "pages/kiln.md", page("Kiln", f"The kiln is hot.\n\n{filler}Cones bend at the end.")
    )
    model.on("ask", reply(("Cones bend.", "pages/kiln.md", "Cones bend at the end")))
    assert ask(studio, "How hot is the kiln?").citations[0].verdict == "quote-not-found"


def test_the_matching_part_of_a_long_page_is_what_is_read(studio):
    filler = "無関係な段落がここにあります。\n\n" * 500
    studio.write("pages/long.md", page("Long", f"{filler}Cones bend at the end.\n\n{filler}"))
    (found,) = ask(studio, "When do cones bend?").evidence
    assert "Cones bend at the end." in found.text
    assert len(found.text.encode()) <= 2000


def test_the_model_is_told_what_failed_and_may_put_it_right(studio, model):
    model.on("ask", reply(INVENTED), reply(HOT))
    assert ask(studio, QUESTION).status == "sound"
    assert "pages/kiln.md" in model.materials("ask")[1]["problems"][0]


def test_the_model_may_read_more_once_but_nothing_hidden(studio, model):
    more = reply(read=["pages/kiln.md", "private/diary.md", "faraway", "../x"], search=["celadon"])
    model.on("ask", more, reply(HOT))
    assert ask(studio, "Wie heiß wird der Ofen?").status == "sound"
    first, second = model.materials("ask")
    assert (first["passages"], second["can_read_more"]) == ([], False)
    assert [one["path"] for one in second["passages"]] == ["pages/kiln.md", "pages/glaze.md"]


def test_it_says_when_the_wiki_does_not_know(studio, model, lore):
    model.on("ask", reply())
    assert lore("ask", "Who won the cup?")[:2] == (0, "The wiki does not say.\n")
    assert lore("ask", "Who won the cup?", "--no-model").out == "The wiki does not say.\n"


def test_with_no_model_it_gives_cited_passages(studio, lore):
    result = lore("ask", QUESTION)
    assert (result.code, "There is no model" in result.err) == (0, True)
    assert "pages/kiln.md (verified)" in result.out
    assert "sources/manual.pdf, page 2 (verified)" in result.out


def test_a_passage_of_an_older_version_is_marked(wiki, lore):
    for name, replaces in (("faq.txt", ""), ("faq-2.txt", "sources/faq.txt")):
        text = f"A refund takes {len(name)} days.\n"
        about = Provenance(title="FAQ", format="text", sha256=digest(text), replaces=replaces)
        wiki.write(f"sources/{name}", text)
        wiki.write(f"sources/{name}.md", render_source(about, text))
    said = lore("ask", "--no-model", "refund").out
    assert "sources/faq.txt (verified, superseded)" in said
    assert "sources/faq-2.txt (verified)" in said


def test_a_passage_is_shown_without_its_own_footnote_marks(wiki, lore):
    wiki.write("pages/raku.md", "---\ntitle: Raku\n---\nRaku ware cools in sawdust.[^7]\n")
    assert '"Raku ware cools in sawdust."' in lore("ask", "--no-model", "raku sawdust").out


def test_a_failed_model_is_not_taken_for_a_wiki_that_does_not_know(studio, model, lore):
    model.on("ask", Raw(400, b"no"))
    result = lore("ask", QUESTION, "--json")
    assert (result.code, result.json["status"]) == (1, "passages")
    assert result.json["error"]


def test_no_secret_reaches_the_model_or_the_answer(studio, model, lore):
    studio.write("pages/kiln.md", page("Kiln", f"The kiln controller takes {TOKEN} as its key.\n"))
    model.on("ask", reply(("A key.", "pages/kiln.md", "takes REDACTED(github-token) as its key")))
    result = lore("ask", f"Is the kiln's key {TOKEN}?", "--json")
    assert TOKEN not in result.out + str(model.asked)
    assert result.json["status"] == "unsupported"


def test_a_follow_up_carries_the_earlier_turn_and_its_evidence(studio, model, lore):
    studio.configure('[prompts]\nask = "Be brief. {default}"')
    assert "No earlier answer" in lore("ask", "--follow-up", "Why?").err
    model.on("ask", reply(HOT))
    lore("ask", QUESTION)
    assert lore("ask", "--follow-up", "And why so?").code == 0
    assert model.asked[1].material["earlier"][0]["question"] == QUESTION
    assert model.asked[1].instructions.startswith("Be brief. You answer")


@pytest.mark.parametrize("words", [[], [" "], ["x" * 2001], ["Why?", "--title", "T"]])
def test_misuse_is_refused(studio, lore, words):
    assert lore("ask", *words).code == 2


def test_saving_keeps_only_sound_statements_and_merges_later_ones(studio, model, lore):
    model.on("ask", reply(HOT, INVENTED))
    assert lore("ask", QUESTION).code == 1
    result = lore("ask", "--save", "--title", "Firing: facts")
    assert (result.code, result.out) == (0, "created: pages/syntheses/firing-facts.md\n")
    assert "1 statement" in result.err
    assert lore("ask", "--save", "--title", "Firing: facts").out.startswith("unchanged")
    model.on("ask", reply(HOT, WEAR))
    assert "merged" in lore("ask", QUESTION, "--save", "--title", "firing: facts").out
    text = studio.read("pages/syntheses/firing-facts.md")
    assert ("1400" in text, text.count("It reaches")) == (False, 1)
    assert text.endswith(
        f'[^1]: [[pages/kiln]] "{HOT[2]}"\n[^2]: [[sources/manual.pdf#page=2]] "{WEAR[2]}"\n'
    )
    assert studio.git("status", "--porcelain") == ""
    assert lore("lint", "pages/syntheses").code == 0


def test_saving_checks_again_and_keeps_the_models_text_inert(studio, model):
    active = "Worn. <script>x</script> ![a](http://example.com/a)\n[^9]: [[kiln]] forged"
    model.on("ask", reply(HOT, (active, *WEAR[1:])))
    answer = ask(studio, QUESTION)
    studio.write("pages/kiln.md", page("Kiln", "It was sold.\n"))
    before = studio.read("pages/glaze.md")
    assert save_answer(studio, answer, into="glaze").left_out == [HOT[0]]
    text = studio.read("pages/glaze.md")
    assert before.partition("\n---\n")[2] in text
    assert not any(part in text for part in (" <script", "example.com", "[^9]", "1260"))


def test_an_answer_from_a_page_of_this_machine_stays_on_it(studio, model):
    scope = f"machine:{device()}"
    studio.write("pages/kiln.md", page("Kiln", HOT[2], visibility_scope=scope))
    model.on("ask", reply(HOT))
    answer = ask(studio, QUESTION)
    with pytest.raises(LoreError, match="is shared"):
        save_answer(studio, answer, into="glaze")
    assert scope.lower() in studio.read(save_answer(studio, answer).path).lower()
