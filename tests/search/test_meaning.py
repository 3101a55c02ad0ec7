"""Search by meaning, with the real model."""

import os
import sys

import pytest

from loregate.search import embedding, meaning
from loregate.search.recall import recall
from tests.support.scaffold import run
from tests.wikis import REPOSITORY, page

PAGES = {
    "money": (
        "Money is integer cents",
        "Amounts are stored in minor units. Floats left invoices off.",
    ),
    "login": ("Sessions expire", "Authentication tokens are valid for one hour, then renewed."),
    "images": ("Thumbnails", "Uploaded photographs are resized by a background worker."),
}
NO_SHARED_WORD = "customers keep getting logged out and must sign in again"


@pytest.fixture
def shop(meaning_wiki, lore):
    for name, (title, body) in PAGES.items():
        meaning_wiki.write(f"pages/{name}.md", page(title, body))
    assert lore("reindex").code == 0
    return meaning_wiki


def recalled(wiki, prompt, project=""):
    found = recall(wiki, prompt, project=project)
    return [hit.path for hit in (*found.hits, *found.pointers)]


def searched(lore, *words):
    return [hit["path"] for hit in lore("search", "--json", *words).json["hits"]]


def test_a_page_is_found_with_no_shared_word(shop, lore):
    assert searched(lore, NO_SHARED_WORD)[0] == "pages/login.md"
    assert recalled(shop, NO_SHARED_WORD) == ["pages/login.md"]
    assert recalled(shop, "translate this poem about autumn into French") == []

    embedding.remove_models()
    assert searched(lore, NO_SHARED_WORD) == recalled(shop, NO_SHARED_WORD) == []


def test_filters_projects_and_privacy_hold(shop, lore):
    assert "pages/login.md" not in searched(lore, NO_SHARED_WORD, "--type", "adr")

    shop.write("pages/login.md", page(*PAGES["login"], project="bank"))
    lore("reindex")
    assert recalled(shop, NO_SHARED_WORD, "bank") == ["pages/login.md"]
    assert recalled(shop, NO_SHARED_WORD, "shop") == []

    shop.write(".loreignore", "pages/login.md\n")  # its vectors are still there
    assert "pages/login.md" not in searched(lore, NO_SHARED_WORD)
    assert recalled(shop, NO_SHARED_WORD, "bank") == []


@pytest.mark.parametrize("prompt", ["why are amounts stored as integer cents?", "ok go ahead"])
def test_the_model_is_not_loaded_when_words_decide(shop, monkeypatch, prompt):
    monkeypatch.setattr(meaning, "load_model", lambda _: pytest.fail("The model was loaded"))
    assert recalled(shop, prompt) == (["pages/money.md"] if "cents" in prompt else [])


def test_new_vectors_are_left_to_the_background(shop, lore, monkeypatch):
    shop.write("pages/mail.md", page("Newsletters", "Bulk e-mail goes out through a queue."))
    lore("search", "queue")
    assert recall(shop, NO_SHARED_WORD).rebuild_due
    assert "pages/mail.md" not in meaning.nearness(shop, "anything")

    embedded = []
    embed = embedding.Embedder.embed
    monkeypatch.setattr(
        embedding.Embedder,
        "embed",
        lambda self, texts: embedded.extend(texts) or embed(self, texts),
    )
    lore("reindex", "--changed")
    assert embedded == ["Newsletters. Bulk e-mail goes out through a queue."]
    assert not meaning.vectors_are_due(shop)


def test_damaged_vectors_cost_only_the_meaning_and_are_made_again(shop, lore):
    (file,) = shop.state.glob("index/vectors-*.db")
    file.write_bytes(b"noise" * 1000)
    assert searched(lore, "thumbnails") == ["pages/images.md"]
    assert meaning.vectors_are_due(shop)

    lore("reindex", "--changed")
    assert searched(lore, NO_SHARED_WORD)[0] == "pages/login.md"


def test_a_model_that_has_gone_leaves_words_and_doctor_says_so(wiki, model_folder, tmp_path, lore):
    (tmp_path / "model").symlink_to(model_folder)
    wiki.configure(f'[meaning]\nmodel = "{tmp_path / "model"}"')
    wiki.write("pages/images.md", page(*PAGES["images"]))
    assert "lore install --meaning" in lore("doctor", "meaning").out
    embedding.install_model(wiki)
    lore("reindex")

    (tmp_path / "model").unlink()
    embedding.load_model.cache_clear()
    assert searched(lore, "thumbnails") == ["pages/images.md"]
    (check,) = [
        c for c in lore("doctor", "meaning", "--json").json["checks"] if c["area"] == "meaning"
    ]
    assert check["severity"] == "warning" and "does not load" in check["message"]


def test_with_no_network_the_install_says_so_and_changes_nothing(real_wiki):
    script = "import sys; from loregate.cli.app import main; sys.exit(main(sys.argv[1:]))"
    offline = {"HF_HUB_OFFLINE": "1", "PYTHONPATH": os.fspath(REPOSITORY)}
    result = run(sys.executable, "-c", script, "install", "--meaning", env=offline, check=False)
    assert result.returncode == 1 and "could not be downloaded" in result.stderr
    assert embedding.installed_model(real_wiki) is None


@pytest.mark.parametrize("answer", ["y", "n"])
def test_a_first_install_at_a_terminal_offers_it(
    real_wiki, model_folder, lore, typing, monkeypatch, answer
):
    started = []
    monkeypatch.setattr(
        "loregate.sessions.background.start", lambda _, *words: started.append(words)
    )
    real_wiki.configure(f'[meaning]\nmodel = "{model_folder}"')
    typing(answer)
    assert "Set it up?" in lore("install").err
    assert bool(embedding.installed_model(real_wiki)) == (answer == "y")
    assert started == ([("reindex", "--changed")] if answer == "y" else [])

    assert "Set it up?" not in lore("install", "--no-meaning").err
    assert embedding.installed_model(real_wiki) is None and model_folder.is_dir()
