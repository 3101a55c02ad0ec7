"""Ranking beside bm25s, and what the prompt hook recalls, on the public question sets.

Any BEIR folder named `<name>-<language code>` under data/retrieval is measured.
"""

import math
import re
import shutil
import statistics

import bm25s
import Stemmer

from loregate.search.hits import refresh
from loregate.search.language import identify
from loregate.search.search import search
from tests.bench.harness import Row, main
from tests.bench.recall import Case, named_by_recall
from tests.search.question_sets import everyday_prompts, read_set, write_pages
from tests.wikis import make_wiki
from vault.wiki import Wiki

TARGETS = {"xquad-en": 0.97, "xquad-es": 0.96, "jsquad-ja": 0.94, "cmrc2018-zh": 0.98}
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{2,}")


def ndcg(rankings, questions):
    def one(ranking, wanted):
        gain = sum(1 / math.log2(at + 2) for at, path in enumerate(ranking[:10]) if path in wanted)
        return gain / sum(1 / math.log2(at + 2) for at in range(min(10, len(wanted))))

    return statistics.mean(map(one, rankings, (wanted for _, wanted in questions)))


def peer_rankings(documents, questions, language):
    """bm25s at its best: with a stemmer and stop words, and given bigrams for unspaced text."""
    name = identify(language)[1]
    stemmer = Stemmer.Stemmer(name) if name in Stemmer.algorithms() else None
    stop_words = getattr(bm25s.stopwords, f"STOPWORDS_{name.upper()}", None) if stemmer else None

    def bigrams(run):
        return "".join(f" {run[0][at : at + 2]} " for at in range(len(run[0]) - 1))

    def tokens(texts):
        spaced = [_UNSPACED.sub(bigrams, text) for text in texts]
        stop = stop_words or (language == "en" and "en") or []
        return bm25s.tokenize(spaced, stopwords=stop, stemmer=stemmer, show_progress=False)

    peer, paths = bm25s.BM25(), list(documents)
    peer.index(tokens(f"{d['title']} {d['text']}" for d in documents.values()), show_progress=False)
    found, _ = peer.retrieve(tokens(text for text, _ in questions), k=10, show_progress=False)
    return [[paths[number] for number in row] for row in found]


def topical_set(documents):
    """Each article's first paragraph gives the queries, and its others, untitled, the answers."""
    articles = {}
    for path, one in documents.items():
        articles.setdefault(one["title"], []).append(path)
    kept, questions = {}, []
    for first, *rest in articles.values():
        kept |= {path: {**documents[path], "title": ""} for path in rest}
        sentences = re.split(r"\. |。", documents[first]["text"])[:4]
        questions += [(one[:200], set(rest)) for one in sentences if len(one) > 40 and rest[1:]]
    return kept, questions


def wiki_of(bench, name, documents):
    made = make_wiki(bench.folder / name)
    write_pages(made, documents, name.rpartition("-")[2])
    wiki = Wiki(made.root)
    refresh(wiki)
    return wiki


def ranking_row(wiki, name, documents, questions):
    ours = ndcg([[hit.path for hit in search(wiki, text).hits] for text, _ in questions], questions)
    peer = ndcg(peer_rankings(documents, questions, name.rpartition("-")[2]), questions)
    target = max(TARGETS.get(name, 0), peer)
    figure = f"{ours:.4f} (bm25s {peer:.4f})"
    return Row(f"nDCG@10, {name}", figure, f"{target:.4f}", ours >= target)


def recall_row(wiki, name, questions):
    share = statistics.mean(
        not wanted.isdisjoint(named_by_recall(wiki, Case("recall", text)))
        for text, wanted in questions
    )
    return Row(f"Questions given their page, {name}", f"{share:.1%}", "85%", share >= 0.85)


def silence_row(wiki, name):
    results = [named_by_recall(wiki, Case("chatter", prompt)) for prompt in everyday_prompts()]
    share = statistics.mean(not paths for paths in results)
    return Row(f"Everyday prompts given nothing, {name}", f"{share:.1%}", "90%", share >= 0.9)


def run(bench):
    for folder in sorted(bench.shared.glob("data/retrieval/*-*/")):
        documents, questions = read_set(folder)
        wiki = wiki_of(bench, folder.name, documents)
        yield ranking_row(wiki, folder.name, documents, questions)
        yield recall_row(wiki, folder.name, questions)
        yield silence_row(wiki, folder.name)
        if folder.name in ("xquad-en", "jsquad-ja"):
            name, (documents, questions) = f"topical-{folder.name}", topical_set(documents)
            yield ranking_row(wiki_of(bench, name, documents), name, documents, questions)
    for vault in sorted(bench.shared.glob("data/vaults/*/")):
        wiki = make_wiki(bench.folder / vault.name)
        shutil.copytree(vault, wiki.root / "pages")
        refresh(wiki)
        yield silence_row(Wiki(wiki.root), vault.name)


if __name__ == "__main__":
    main(run)
