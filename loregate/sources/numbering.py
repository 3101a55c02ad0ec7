"""The numbers of lists and headings, which a document does not hold but counts as it is shown."""

from collections.abc import Mapping

# A numeral's style is its first number. These are the names that Word, CSS and PowerPoint use.
_STYLES = {
    "01": "decimalZero decimal-leading-zero",
    "a": "lowerLetter lower-alpha lower-latin alphaLc",
    "A": "upperLetter upper-alpha upper-latin alphaUc",
    "i": "lowerRoman lower-roman romanLc",
    "I": "upperRoman upper-roman romanUc",
    "α": "lower-greek",
    "а": "russianLower",
    "А": "russianUpper",
    "①": "decimalEnclosedCircle circleNum",
    "一": "chineseCounting chineseCountingThousand japaneseCounting taiwaneseCountingThousand",
    "א": "hebrew1 hebrew2 hebrew",
    "أ": "arabicAlpha",
    "1st": "ordinal",
}
_STYLE_NAMED = {name: style for style, names in _STYLES.items() for name in names.split()}
_LETTERS = {"a": "abcdefghijklmnopqrstuvwxyz", "α": "αβγδεζηθικλμνξοπρστυφχψω"}
_LETTERS["A"] = _LETTERS["a"].upper()
# Past the end of one of these, a number is written in digits.
_SERIES = {
    "а": "абвгдежзиклмнопрстуфхцчшщыэюя",
    "А": "АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЫЭЮЯ",
    "①": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "一": "一二三四五六七八九十",
    "א": "אבגדהוזחטי",
    "أ": "أبتثجحخدذرزسشصضطظعغفقكلمنهوي",
}
_ROMAN = {"M": 1000, "CM": 900, "D": 500, "CD": 400, "C": 100, "XC": 90, "L": 50, "XL": 40}
_ROMAN |= {"X": 10, "IX": 9, "V": 5, "IV": 4, "I": 1}
_MAX_SPELLED = 3999


class Counters:
    """The latest number at each level of one list."""

    def __init__(self) -> None:
        self.numbers: dict[int, int] = {}

    def advance(self, level: int, starts: Mapping[int, int], restart: int | None = None) -> None:
        """Count an item, and restart the levels below. `starts` has each level's first number."""
        self.numbers = {at: number for at, number in self.numbers.items() if at <= level}
        for above in range(level):  # a level that was skipped shows its first number
            self.numbers.setdefault(above, starts.get(above, 1))
        following = self.numbers[level] + 1 if level in self.numbers else starts.get(level, 1)
        self.numbers[level] = following if restart is None else restart


def numeral(number: int, style: str, *, repeats_letters: bool = False) -> str:
    """Return a number in a style, such as "a" or "lowerRoman". An unknown style gives digits.

    After z come aa, ab, ac; or aa, bb, cc with `repeats_letters`.
    """
    style = _STYLE_NAMED.get(style, style.partition(",")[0])  # OpenDocument's "α, β, γ, ..."
    if not 0 < number <= _MAX_SPELLED:
        return str(number)
    if style in _LETTERS:
        rounds, place = divmod(number - 1, len(_LETTERS[style]))
        letter = _LETTERS[style][place]
        if repeats_letters or not rounds:
            return letter * (rounds + 1)
        return numeral(rounds, style) + letter
    if style in ("i", "I"):
        return _roman(number) if style == "I" else _roman(number).lower()
    if style == "1st":
        endings = {} if 11 <= number % 100 <= 13 else {1: "st", 2: "nd", 3: "rd"}
        return f"{number}{endings.get(number % 10, 'th')}"
    if number <= len(_SERIES.get(style, "")):
        return _SERIES[style][number - 1]
    return f"{number:02}" if style == "01" else str(number)


def integer(text: object, default: int) -> int:
    """Return the whole number in an attribute, or `default` if it is missing or is not one."""
    try:
        return int(str(text))
    except ValueError:
        return default


def _roman(number: int) -> str:
    written = ""
    for letters, value in _ROMAN.items():
        times, number = divmod(number, value)
        written += letters * times
    return written
