"""A seeded generator of the ways in which people and models cite.

In a form, Q is the quotation under test in its marks and W is its bare words, S is a link to its
source, T a link to another source, P a link to a page, and O and R are true quotations of S and T.
"""

import random
import re

SOURCE = """The studio was founded in 1998. Its first kiln was built from salvaged brick.
Every firing is logged by the potter on duty, who checks the cones twice.
The glaze must dry for two days before the ware is stacked. Nobody opens a warm kiln.
"""
OTHER_SOURCE = "Clay is dug in the spring and left to weather.\n"
SENTENCES = (
    "The studio was founded in 1998.",
    "first kiln was built from salvaged brick",
    "Every firing is logged by the potter on duty, who checks the cones twice.",
    "The glaze must dry … before the ware is stacked",
    "[t]he glaze must dry for two days [...] Nobody opens a warm kiln",
    "Its first kiln [sic] was built from *salvaged* brick",
)
MARKS = ('"{}"', "“{}”", "„{}“", "« {} »", "«{}»", "»{}«", "「{}」", "『{}』", "'{}'", "‘{}’")
MARKS += ("”{}”", '*"{}"*', '"{}”', "‹{}›")
LINKS = ("[[sources/a.txt]]", "[[a.txt]]", "[[sources/a.txt#page=1]]", "[[sources/a.txt|Notes]]")
LINKS += ("[the notes](../sources/a.txt)", '[Notes, p. 1](../sources/a.txt#page=1 "The notes")')
NOTES = (
    *("S Q", "S: Q.", "S, p. 1: Q", "Q S", "Q (S)", "Q — S", "See S, which says Q", "S\nQ"),
    *("S, see P: Q", "P and S: Q", "S, T: Q", "S Q, see P", "S; see P: Q", "Q S, see P"),
    *("S O; see also Q", "S Q and O", "S O, and later Q", "T R; S Q", "S Q; T R", "R T; Q S"),
    *("T R; Q (S)", "Q (S), R (T)", 'Ann Lee, "A History of Kilns", S: Q', "S Q (emphasis mine)"),
    *('S, on the so-called "old shed": Q', "S O\n\n    Q", "S O\n\n    It goes on: Q"),
    *("S\n    > W", "S O\n\n    > W", "S\n\n    > O\n\n    > W", "S\n    > O\n    >\n    > W"),
    *("S\n    - O\n    - Q", "S\n- Q", "T R\n\n    S Q", "A remark.\n\n    S Q", "\n    S Q"),
    "T R; also Q, as in S",
    "S Q, also at [the site](https://example.org/a)",
)
PROSE = (
    *("It says Q (S).", "Q (S)", "Q — S", "According to S, Q", "S says: Q", "Q, says S."),
    *("As S puts it, Q.", "It says Q (see S, p. 1).", "It says Q. (S)", "It says Q. Source: S"),
    *("In S the author writes Q and moves on.", "P says Q (S).", "It says Q (S) and R (T)."),
    *("T says R, S says Q.", "S is clear. It says Q.", "It says Q (Lee 2020, S).", "S:\n\nQ"),
    *("It says Q.[^1]\n\n[^1]: S", "It says Q, and stops.[^n]\n\n[^n]: S O", "It says Q.^[S]"),
    *("A claim.^[S Q]", "A claim.^[Q, S] More.", "- Q (S)\n- R (T)", "1. S: Q\n2. T: R"),
    *("From S:\n\n- O\n- Q", "- S\n  - Q", "- Q\n  - S", "> [!note]\n> It says Q (S)."),
    *("| Words | From |\n|---|---|\n| Q | S |\n| R | T |", "| a | b |\n|---|---|\n| S | Q |"),
    *("> W — S", "> W\n> — S", "> W\n>\n> — Ann Lee, S", "> W\n\n— S", "> W\n— S", "> W (S)"),
    *("> Q — S", "> W -- S", "> W\n> S", "> W\n\nSource: S", "> W[^1]\n\n[^1]: S", "S:\n> W"),
    *("As S has it:\n\n> W", "It says:[^1]\n\n> W\n\n[^1]: S", "> [!quote] S\n> W"),
    *("> O\n>\n> W\n> — S", "> R — T\n>\n> W — S", "- > W\n  > — S", "> Q, she wrote (S)."),
    *("> S says Q", "> W S", "> S: Q", "> S:\n> W", "S says\n\n> W", "> W\n> — S\nA remark."),
    *("> W\n> — Ann Lee[^1]\n\n[^1]: S", "It says Q ([notes][n]).\n\n[n]: ../sources/a.txt"),
)
FORMS = (*(f"A claim.[^1]\n\n[^1]: {note}" for note in NOTES), *PROSE)


def cases(seed, each):
    """For each form, `each` pairs of bodies: with a true quotation, and with one word changed."""
    chance = random.Random(seed)
    for form in FORMS:
        for _ in range(each):
            words, marks, link = map(chance.choice, (SENTENCES, MARKS, LINKS))
            word = chance.choice(re.findall(r"(?<![\[\]])\b(?:[a-z]{4,}|\d+)\b", words))
            changed = words.replace(word, "1989" if word.isdigit() else "purple", 1)
            newline = chance.choice(("\n", "\r\n"))
            bodies = (_filled(form, quote, marks, link) for quote in (words, changed))
            yield tuple(f"{body}\n".replace("\n", newline) for body in bodies)


def _filled(form, words, marks, link):
    parts = {
        "Q": marks.format(words),
        "W": words,
        "S": link.replace("|", "\\|") if form.startswith("|") else link,
        "T": "[[sources/b.txt]]",
        "P": "[[glaze]]",
        "O": marks.format("Nobody opens a warm kiln"),
        "R": marks.format("Clay is dug in the spring"),
    }
    return re.sub(r"\b[QWSTPOR]\b", lambda name: parts[name[0]], form)
