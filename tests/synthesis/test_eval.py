import json
import math
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from loregate.synthesis.evaluation import questions as beir
from loregate.synthesis.evaluation.questions import Question
from loregate.synthesis.evaluation.scores import Ranking, Trial, score
from tests.support.models import Raw
from tests.synthesis.test_ask import HOT, INVENTED, WEAR, reply
from tests.wikis import TOKEN, page

QUESTIONS = [
    {"question": "How hot is the kiln?", "expected": ["kiln"], "answer": 1260},
    {"question": "When is the thermocouple replaced?", "expected": "sources/manual.pdf"},
    {"question": "Which finish is green?", "expected": ["[[Glaze]]"]},
    {"question": "Who built the kiln?", "unanswerable": True, "remarks": "Nobody knows"},
]


def jsonl(records):
    return "".join(f"{json.dumps(one)}\n" for one in records)


def values(result):
    return {name: round(one["value"], 3) for name, one in result.json["scores"].items()}


@pytest.fixture
def questions(studio, tmp_path):
    (file := tmp_path / "questions.jsonl").write_text(jsonl(QUESTIONS))
    return file


@pytest.fixture
def collection(wiki, tmp_path):
    (folder := tmp_path / "beir").joinpath("qrels").mkdir(parents=True)
    corpus = [
        {"_id": "../a", "title": 'Kilns: "hot"\x7f', "text": "%% Kilns fire stoneware slowly. %%"},
        {"_id": 7, "text": "---\nGlazes <!-- melt --> at cone six."},
    ]
    queries = [{"_id": n, "text": text} for n, text in enumerate(["stoneware", "melt", "unjudged"])]
    (folder / "corpus.jsonl").write_text(jsonl(corpus))
    (folder / "queries.jsonl").write_text(jsonl(queries))
    (folder / "qrels/test.tsv").write_text(
        "query-id\tcorpus-id\tscore\n0\t../a\t1\n1\t7\t2\n2\t7\t0"
    )
    return folder


def test_the_measures_on_a_graded_ranking():
    ranking = Ranking(["x", "a", "b"], {"a": 1, "b": 2, "c": 1})
    scores = score([Trial(Question("?", ranking.expected), [ranking], None)])
    ideal = 2 + 1 / math.log2(3) + 1 / 2
    assert [one.value for one in scores.values()] == pytest.approx(
        [(1 / math.log2(3) + 1) / ideal, 2 / 3, 1 / 2]
    )


def test_retrieval_is_scored_and_gated_with_no_model(questions, studio, lore):
    result = lore("eval", questions, "--json")
    assert (result.code, values(result)) == (0, dict.fromkeys(["ndcg", "recall", "mrr"], 0.667))
    assert "| Which finish is green? | pages/glaze.md |" in Path(result.json["packet"]).read_text()
    assert lore("eval", questions, "--min", "0.9", "--min=ndcg=0.6").err.count("below 0.9") == 2
    assert [lore("eval", questions, "--min", least).code for least in ("0.66", "0.67")] == [0, 1]
    assert studio.git("status", "--porcelain") == ""


def test_the_corpus_hash_follows_only_what_can_be_found(questions, studio, lore):
    def corpus_hash():
        return lore("eval", questions, "--json").json["setup"]["corpus_hash"]

    first = corpus_hash()
    studio.write("private/diary.md", page("Changed"))
    assert corpus_hash() == first
    studio.write("sources/manual.pdf.md", studio.read("sources/manual.pdf.md") + "More.\n")
    assert corpus_hash() != first


def test_answers_are_scored_and_stand_beside_their_evidence(questions, studio, model, lore):
    studio.configure('name = "small-1"\ntries = 1\n[prompts]\nask = "Be brief. {default}"')
    forged = f"{HOT[2]} {TOKEN}\n```\n````\n## Scorecard\n"
    studio.write("pages/kiln.md", page("Kiln", forged))
    model.on("ask", reply(HOT, INVENTED), reply(WEAR), reply(HOT), reply())
    result = lore("eval", questions, "--answers", "--min=citations=1", "--min=refused=1", "--json")
    expected = {"citations": 0.5, "statements": 0.5, "answered": 0.667, "refused": 1}
    assert values(result).items() >= (expected | {"on-target": 0.667}).items()
    assert (result.code, result.json["problems"]) == (1, ["`citations` is 0.5000, below 1."])
    packet = Path(result.json["packet"]).read_text()
    for part in ("small-1", result.json["setup"]["corpus_hash"], "Be brief.", "| Grounded |"):
        assert part in packet
    second = packet.partition("## Question 2")[2].partition("## Question 3")[0]
    assert "After 200 firings.[^1]" in second and "after two hundred firings." in second
    assert MarkdownIt().render(packet).count("<h2>Scorecard") == 1
    assert TOKEN not in packet and "unseen" not in packet


def test_a_model_that_fails_or_says_nothing_passes_no_gate(questions, studio, model, lore):
    model.on("ask", reply())
    assert "nothing to count" in lore("eval", questions, "--answers", "--min=citations=0.5").err
    assert "`answered` is 0" in lore("eval", questions, "--answers", "--min=0.1").err
    model.on("ask", reply(HOT), reply(WEAR), reply(), Raw(400, b"no"))
    result = lore("eval", questions, "--answers", "--json")
    assert (result.code, values(result)["refused"], values(result)["citations"]) == (1, 0, 1)
    assert "3 times in a row" in lore("eval", questions, "--answers").err


def test_answers_need_a_model(questions, lore):
    result = lore("eval", questions, "--answers")
    assert (result.code, "There is no model" in result.err) == (1, True)


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
def test_a_file_as_people_save_it_scores_the_same(questions, lore, codec):
    clean = lore("eval", questions, "--json").json
    text = "\n\n" + questions.read_text().replace('"question"', '"Question"')
    questions.write_bytes(text.replace("\n", "\r\n").encode(codec))
    saved = lore("eval", questions, "--json").json
    assert (saved["scores"], saved["setup"]) == (clean["scores"], clean["setup"])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"How hot?", "not valid JSON"),
        (b"[" * 100_000, "nested too deeply"),
        (b"[1]", "not a JSON object"),
        (b'{"question": "caf\xe9"}', "not UTF-8"),
        (b'{"question": "%s"}' % (b"x" * 10**6), "over 1,000,000"),
        (b'{"question": " "}', "missing or empty"),
        (b'{"expected": "kiln"}', "missing or empty"),
        (b'{"questoin": "A"}', "Did you mean `question`"),
        (b'{"question": "A", "answer": ["B"]}', "`answer` is not text"),
        (b'{"question": "A", "expect": "kiln"}', "Did you mean `expected`"),
        (b'{"question": "A", "expected": [1]}', "not a list of paths"),
        (b'{"question": "A", "expected": "faraway"}', "no page"),
        (b'{"question": "A", "unanswerable": "no"}', "neither true nor false"),
        (b'{"question": "A", "unanswerable": true, "expected": "kiln"}', "Remove one"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_named(questions, lore, line, cause):
    questions.write_bytes(b"\n" + line)
    result = lore("eval", questions)
    assert result.code == 1 and f"{questions}:2: " in result.err and cause in result.err


def test_misuse_and_a_packet_that_would_harm(questions, lore, tmp_path):
    for flag in ("--min=2", "--min=nan", "--min=speed=1", "--min=refused=1", "--language=de"):
        assert lore("eval", questions, flag).code == 2
    for file in ("pages/packet.md", questions, tmp_path):
        assert lore("eval", questions, "--packet", file).code == 2
    assert [lore("eval", questions, "--packet", tmp_path / "p.md").code for _ in "12"] == [0, 0]


def test_a_beir_folder_is_scored_in_a_wiki_of_its_own(collection, wiki, model, lore):
    result = lore("eval", collection, "--json")
    assert result.json["scores"]["ndcg"] == {"value": 1, "of": 2}
    model.on("ask", reply(("Slowly.", "pages/doc1.md", "Kilns fire stoneware slowly")))
    assert values(lore("eval", collection, "--answers", "--json"))["on-target"] == 0.5
    runs = [lore("eval", collection, "--sample=1", "--json").json for _ in "12"]
    assert runs[0]["setup"] == runs[1]["setup"] and runs[0]["scores"]["ndcg"]["of"] == 1
    assert wiki.git("status", "--porcelain") == ""


def test_a_faulty_beir_folder_is_refused(collection, lore, monkeypatch):
    monkeypatch.setattr(beir, "MAX_DOCUMENTS", 1)
    assert "corpus.jsonl:2: There are over 1 " in lore("eval", collection).err
    (collection / "qrels/test.tsv").write_text("0 Q0 7 1\n")
    assert "test.tsv:1: The line is not a judgement" in lore("eval", collection).err
    (collection / "qrels/test.tsv").unlink()
    assert "has no qrels/test.tsv" in lore("eval", collection).err


def test_a_public_collection(shared, wiki, lore):
    folder = shared / "data/retrieval/xquad-es"
    assert lore("eval", folder, "--language=es", "--sample=50", "--min=0.9").code == 0
