"""Turn text into search terms: stems for scripts with spaces, and letter pairs for others."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cached_property

import Stemmer  # type: ignore[import-not-found]

# ISO 639-1 code, English name (Snowball's, where it has a stemmer), then other spellings.
_LANGUAGES = """
ar arabic ara,bg bulgarian bul,ca catalan cat,cs czech ces cze,da danish dan,de german deu ger,
el greek ell gre,en english eng,eo esperanto epo,es spanish spa,et estonian est,eu basque eus baq,
fa persian fas per farsi,fi finnish fin,fr french fra fre,ga irish gle,he hebrew heb,hi hindi hin,
hu hungarian hun,hy armenian hye arm,id indonesian ind,it italian ita,ja japanese jpn,
ko korean kor,lt lithuanian lit,ne nepali nep,nl dutch nld dut,no norwegian nor nb nn nob nno,
pl polish pol,pt portuguese por,ro romanian ron rum,ru russian rus,sr serbian srp,st sesotho sot,
sv swedish swe,ta tamil tam,th thai tha,tr turkish tur,uk ukrainian ukr,vi vietnamese vie,
yi yiddish yid,zh chinese zho chi mandarin
"""
# Latin words in a wiki in one of these languages are taken for English.
_OTHER_SCRIPTS = "ar bg el fa he hi hy ja ko ne ru ta th uk yi zh"


def identify(setting: str) -> tuple[str, str]:
    """The code and English name for `de`, `pt-BR` or `German`; two empty strings if unknown."""
    words = "".join(char if char.isalpha() else " " for char in setting.lower()).split()
    entries = [entry.split() for entry in _LANGUAGES.split(",")]
    return next(((e[0], e[1]) for word in words for e in entries if word in e), ("", ""))


def is_latin(code: str) -> bool:
    return code not in _OTHER_SCRIPTS.split()


def word_list(name: str, *codes: str) -> list[str]:
    """The words under `[code]` in one of the lists beside this module."""
    with open(
        os.path.join(os.path.dirname(__file__), "words", f"{name}.txt"), encoding="utf-8"
    ) as file:
        text = file.read()
    sections = (text.partition(f"\n[{code}]\n")[2].partition("\n[")[0] for code in codes)
    return " ".join(sections).split()


def without_unspaced(name: str, text: str) -> str:
    """Words of scripts with no spaces cannot be looked up one by one, so they are cut out."""
    if text.isascii():
        return text
    for word in word_list(name, "unspaced"):
        text = text.replace(word, " ")
    return text


_UNSPACED = (
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1100, 0x11FF),  # Hangul jamo
    (0x1780, 0x17FF),  # Khmer
    (0x3005, 0x31FF),  # kana, bopomofo
    (0x3400, 0x9FFF),  # Han
    (0xAC00, 0xD7FF),  # Hangul: spaced, but particles and compounds are written solid
    (0xF900, 0xFAFF),
    (0x20000, 0x3FFFF),
)
# Hebrew and Arabic vowel points, the tatweel, variation selectors: writers may leave them out.
_OPTIONAL = (
    (0x0591, 0x05BD),
    (0x05BF, 0x05BF),
    (0x05C1, 0x05C2),
    (0x0640, 0x0640),
    (0x064B, 0x0652),
    (0x0670, 0x0670),
    (0xFE00, 0xFE0F),
    (0xE0100, 0xE01EF),
)
_ACCENTS = ((0x0300, 0x036F), (0x0653, 0x0655), (0x093C, 0x093C))
_PLAIN = {"ı": "i", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "æ": "ae", "œ": "oe"}
_PLAIN |= {"й": "й", "ى": "ي", "ی": "ي", "ک": "ك", "ة": "ه", "ँ": "ं"}
_RUN = re.compile("w[wm]*|u[um]*")
_LETTER = re.compile("um*")


class _Table(dict[int, str]):
    """A table for `str.translate` that fills itself."""

    def __init__(self, rule: Callable[[str], str]) -> None:
        self._rule = rule

    def __missing__(self, point: int) -> str:
        self[point] = value = self._rule(chr(point))
        return value


def _within(char: str, ranges: tuple[tuple[int, int], ...]) -> bool:
    point = ord(char)
    return any(low <= point <= high for low, high in ranges)


def _spelling(char: str) -> str:
    if char == "\u200b":
        return " "
    if _within(char, _OPTIONAL) or unicodedata.category(char) == "Cf":
        return ""
    if char.isdecimal():
        return str(int(char))
    return "i" if char == "İ" else char.casefold()


def _unaccented(char: str) -> str:
    if char in _PLAIN:
        return _PLAIN[char]
    parts = (part for part in unicodedata.normalize("NFD", char) if not _within(part, _ACCENTS))
    return unicodedata.normalize("NFC", "".join(parts))


def _kind(char: str) -> str:
    """`w` for a letter or digit, `u` for one of an unspaced script, `m` for a mark."""
    category = unicodedata.category(char)[0]
    if category in "LN":
        return "u" if _within(char, _UNSPACED) else "w"
    return "m" if category == "M" else " "


_SPELLINGS, _UNACCENTED, _KINDS = _Table(_spelling), _Table(_unaccented), _Table(_kind)


def fold(text: str) -> str:
    """One spelling for every width, letter case and Unicode form."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).translate(_SPELLINGS)


def unaccent(word: str) -> str:
    return word if word.isascii() else word.translate(_UNACCENTED)


def runs(folded: str) -> Iterator[str | list[str]]:
    """Each word as a string, and each stretch of an unspaced script as a list of its letters."""
    kinds = folded.translate(_KINDS)
    for run in _RUN.finditer(kinds):
        start, end = run.span()
        if kinds[start] == "w":
            yield folded[start:end]
        elif "m" in run[0]:
            yield [folded[m.start() : m.end()] for m in _LETTER.finditer(kinds, start, end)]
        else:
            yield list(folded[start:end])


def name_words(name: str) -> str:
    """Return a name's words with no case, accents or stemming, each after a space.

    A letter of an unspaced script is a word. It is decomposed, as Hangul is while being typed.
    """
    words: list[str] = []
    for run in runs(fold(name)):
        if isinstance(run, str):
            words.append(unaccent(run))
        else:
            words += (unicodedata.normalize("NFD", letter) for letter in run)
    return "".join(f" {word}" for word in words)


def is_syllable(letter: str) -> bool:
    """Whether one letter can carry a meaning: Han and Hangul do, kana and Thai do not."""
    return letter[0] >= "\u3400"


# Another version of either may give other terms for the same text.
VERSION = f"{Stemmer.version()} {unicodedata.unidata_version}"

_LONGEST_WORD = 64
_REMEMBERED = 100_000
_IDENTIFIER = re.compile(r"[A-Za-z0-9_]+")
# Where the parts of `snake_case`, `camelCase` and `HTTPServer` meet.
_JOINT = re.compile(r"_+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_TURKISH_CAPITALS = str.maketrans("Iİ", "ıi")


class Analyzer(dict[str, str]):
    """The terms of a text in one language. It remembers each word, as most words recur."""

    def __init__(self, language: str) -> None:
        self.code, name = identify(language)
        self._stemmer = Stemmer.Stemmer(name, 0) if name in Stemmer.algorithms() else None
        self._latin = self._stemmer if is_latin(self.code) else Stemmer.Stemmer("english", 0)

    def terms(self, text: str) -> str:
        """The terms of `text` in order, with one space between them."""
        return " ".join(filter(None, map(self.__getitem__, text.split())))

    def identifier_terms(self, text: str) -> list[str]:
        """The terms that `terms` lacks for the identifiers in `text`: their parts, or their whole.

        With them, `stageFrame`, `STAGE_FRAME`, `stageframe` and "stage frame" all meet.
        """
        if "_" not in text and text[1:].islower():
            return []
        terms: list[str] = []
        for name in _IDENTIFIER.findall(text):
            if len(name) > _LONGEST_WORD or (name.isalpha() and name[1:].islower()):
                continue
            parts = _JOINT.split(name.strip("_"))
            if len(parts) > 1:
                written = self.terms(name).split()
                spellings = self.terms(" ".join([*parts, "".join(parts)])).split()
                terms += (term for term in spellings if term not in written)
        return terms

    def __missing__(self, chunk: str) -> str:
        terms = " ".join(self._chunk_terms(chunk))
        if len(self) >= _REMEMBERED:
            self.clear()
        if len(chunk) <= _LONGEST_WORD:
            self[chunk] = terms
        return terms

    def _chunk_terms(self, chunk: str) -> list[str]:
        terms: list[str] = []
        for run in self.runs(chunk):
            terms += self.stems(run) if isinstance(run, str) else grams(run)
        return terms

    def runs(self, text: str) -> Iterator[str | list[str]]:
        return runs(fold(text.translate(_TURKISH_CAPITALS) if self.code == "tr" else text))

    def stems(self, word: str) -> tuple[str, ...]:
        """The stem as written, then the stem without accents if that differs.

        Both are indexed: a query without accents finds the word, and one with them prefers it.
        """
        word = word[:_LONGEST_WORD]
        written = self._stem(word)
        if word.isascii() and written.isascii():
            return (written,)
        plain = unaccent(self._stem(unaccent(word)))
        return (written,) if plain in (written, "") else (written, plain)

    def _stem(self, word: str) -> str:
        stemmer = self._latin if word.isascii() else self._stemmer or self._latin
        return (stemmer.stemWord(word) if stemmer else word) or word

    @cached_property
    def stop_words(self) -> frozenset[str]:
        languages = [self.code] if is_latin(self.code) else [self.code, "en"]
        words = fold(" ".join(word_list("stop_words", *languages)))
        # Vietnamese has too many words that differ from a stop word by an accent alone.
        return frozenset((words if self.code == "vi" else f"{words} {unaccent(words)}").split())


def grams(letters: list[str]) -> list[str]:
    """Each letter, followed by the pair that it starts."""
    terms = [""] * (2 * len(letters) - 1)
    terms[::2] = letters
    terms[1::2] = map(str.__add__, letters, letters[1:])
    return terms
