"""Five overlapping documents, some of which disagree, and the wiki that they make.

The documents in replay/ and the replies to them are model-written.
"""

import json
from pathlib import Path

import pytest

from tests.support.ingest import FIRING, reading
from tests.support.models import Raw
from tests.wikis import page

pytestmark = pytest.mark.usefixtures("extraction_in_process")

REPLAY = Path(__file__).with_name("replay")
FEES = """\
# Firing fees

Since 2025 a shelf in the [[kiln|Kiln]] costs 11 euros a firing.[^4]

> [!warning] An earlier source disagrees
> In 2024 a shelf in the [[kiln|Kiln]] cost 9 euros a firing.[^1]
>
> Earlier: [[sources/1-handbook.md]] (2024-03-12). Later: [[sources/4-minutes.md]] (2025-02-05).

> [!warning] An earlier source disagrees
> In 2019 a shelf cost 6 euros a firing.[^3]
>
> Earlier: [[sources/3-handbook-2019.md]] (2019). Later: [[sources/1-handbook.md]] (2024-03-12).

## Booking
"""


def test_the_later_source_leads_and_every_dispute_is_named(wiki, lore, model):
    wiki.write("pages/my-week.md", mine := page("My week", "The studio is shut on Sundays.\n"))
    wiki.commit()
    for task, replies in json.loads((REPLAY / "replies.json").read_text()).items():
        model.on(task, *replies)
    result = lore("ingest", "--json", *sorted(REPLAY.glob("*.md")))
    assert result.code == 0 and len(model.asked) == 10
    sources = result.json["sources"]
    assert [it["date"] for it in sources] == ["2024-03-12", "", "2019", "2025-02-05", "2022-06"]
    told = model.materials("write")
    assert told[1]["source"]["date"].startswith("undated, added ")
    cited = {"path": "sources/1-handbook.md", "title": "Studio handbook", "date": "2024-03-12"}
    assert cited in told[2]["cited_sources"]

    assert FEES in wiki.read("pages/firing-fees.md")
    assert "description: A shelf costs 11 euros" in wiki.read("pages/firing-fees.md")
    assert "title: Studio handbook (2019)" in wiki.read(sources[2]["summary"])
    assert wiki.read("pages/my-week.md") == mine and len(sources[3]["review"]) == 1
    claims = [claim for source in sources for claim in source["claims"]]
    assert [(it["page"], it["outcome"], it["later"]) for it in claims] == [
        ("pages/kiln.md", "disputed", "old"),
        ("pages/firing-fees.md", "disputed", "old"),
        ("pages/firing-fees.md", "disputed", "new"),
        ("pages/my-week.md", "proposed", "unknown"),
    ]
    notes = "\n".join(note for source in sources for note in source["notes"])
    for record in (notes, wiki.read("log.md"), wiki.git("log")):
        assert all(it["old"] in record and it["new"] in record for it in claims)
    assert not [it for it in lore("lint", "--json").json["findings"] if it["severity"] != "info"]


def completion(finish_reason, **message):
    choice = {"message": {"role": "assistant", **message}, "finish_reason": finish_reason}
    return Raw(200, json.dumps({"choices": [choice]}).encode())


def test_a_document_that_the_model_declines_stops_no_other(wiki, lore, writer):
    failures = {
        "a": Raw(400, b'{"error": {"message": "This input is not allowed."}}'),
        "b": completion("stop", content=None, refusal="I cannot help with that."),
        "c": completion("content_filter", content=""),
    }
    for name in "abcd":
        wiki.write(f"inbox/{name}.md", FIRING.replace("Firing guide", name))
    writer.on("read", lambda material: failures.get(material["title"]) or reading(material))
    writer.on("", failures["a"])  # a 400 is tried again without the schema
    result = lore("ingest", "--json")
    found = [(it["synthesis"], bool(it["error"])) for it in result.json["sources"]]
    assert (result.code, found) == (1, [("draft", True)] * 3 + [("model", False)])
