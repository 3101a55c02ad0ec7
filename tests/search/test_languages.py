"""Words are found in any script, however they are inflected or spelled."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loregate.search import documents
from loregate.search.language import Analyzer
from loregate.search.search import search
from tests.wikis import page


def found(wiki, language, query, *texts):
    wiki.write("lore.toml", f'[wiki]\nlanguage = "{language}"\n')
    for number, text in enumerate(texts):
        wiki.write(f"pages/{number}.md", page("-", text))
    return [texts[int(hit.path[6])] for hit in search(wiki, query).hits]


@pytest.mark.parametrize(
    ("language", "query", "wanted", "other"),
    [
        ("en", "the running ferns", "A fern runs", "the moss"),
        ("en", "The Who", "the who", "moss"),
        ("en", "CAFE", "Ｃａｆé", "cave"),
        ("en", "café", unicodedata.normalize("NFD", "café"), "cave"),
        ("en", "hyphenation", "hyphen\u00adation", "nation"),
        ("en", "장애", "장애보고서", "보고서 장소"),
        ("en", "猫", "我的猫很好", "我的狗很好"),
        ("zh-CN", "redis缓存", "使用Redis作为缓存", "存款"),
        ("Japanese", "ｶﾞｲﾄﾞ", "利用ガイドです", "カイト"),
        ("ja", "servers", "このserverは", "これは"),
        ("th", "ข้าว", "ฉันกินข้าวผัด", "ฉันกินขนม"),
        ("German", "Häuser", "das Haus", "die Maus"),
        ("de", "Datenbanken", "der Datenbankserver", "die Datenschutzregel"),
        ("sv", "trädgård", "en trädgårdsmästare", "ett träd"),
        ("de", "STRASSE", "Straße", "Gasse"),
        ("es", "las canciones", "una canción", "las casas"),
        ("fr", "developpees", "développées", "enveloppées"),
        ("fr", "développer", "développées", "enveloppées"),
        ("ru", "книгами", "новая книга", "новая дверь"),
        ("ru", "елка", "Ёлка", "белка"),
        ("ar", "الكتاب", "كِتَابٌ", "قلم"),
        ("ar", "احمد", "أحمد", "محمود"),
        ("hi", "किताबें", "यह किताब है", "यह कुतुब है"),
        ("el", "ΑΝΘΡΩΠΟΣ", "οι άνθρωποι", "οι δρόμοι"),
        ("tr", "ISPARTA kitapları", "ısparta kitap", "izmir"),
        ("tr", "istanbul", "İSTANBUL'da", "izmir"),
        ("vi", "duong pho", "đường phố", "dòng sông"),
        ("he", "שלום", "שָׁלוֹם", "ספר"),
        ("Klingon", "Qapla", "qapla'", "nuqneH"),
    ],
)
def test_a_query_finds_its_text_and_no_other(wiki, language, query, wanted, other):
    assert found(wiki, language, query, other, wanted) == [wanted]


def test_the_accents_typed_are_preferred(wiki):
    assert found(wiki, "vi", "bán", "bàn", "bán") == ["bán", "bàn"]


def test_a_change_of_language_takes_effect(wiki):
    assert found(wiki, "en", "книгами", "книга") == []
    assert [hit.path for hit in search(wiki, "книга").hits] == ["pages/0.md"]
    wiki.write("lore.toml", '[wiki]\nlanguage = "Russian"\n')
    assert [hit.path for hit in search(wiki, "книгами").hits] == ["pages/0.md"]


@given(st.text(st.characters()), st.sampled_from(["en", "tr", "ar", "el"]))
def test_terms_hold_nothing_that_fts5_would_split_or_obey(text, language):
    terms = Analyzer(language).terms(text)
    assert all(char in " " or char.isalnum() or not char.isascii() for char in terms)
    assert "  " not in terms


@given(
    st.lists(st.sampled_from(["word ", "。", "\n", "\n\n", "# H\n", "x" * 300, ". ", " " * 600]))
)
def test_passages_are_bounded_and_lose_nothing(parts):
    text = "".join(parts)
    pieces = documents.split(text)
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert all(0 < len(piece) <= documents.LONGEST + 120 for piece in pieces)
