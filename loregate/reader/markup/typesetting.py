"""Formulas as MathML, and code in colours."""

import re
from functools import lru_cache

from markupsafe import Markup, escape
from math_core import LatexError, LatexToMathML
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

MAX_FORMULA = 5000  # the converter recurses, and far deeper nesting would end the process
MAX_TYPESET = 200_000
_MACRO_DEPTH = 5

_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})*\}"
_DEFINITION = re.compile(
    r"\\(?P<how>(?:re)?newcommand|def|DeclareMathOperator)\*?\{?(?P<name>\\[A-Za-z]+)\}?"
    rf"(?:\[\d\]|(?:#\d)*)(?P<body>{_GROUP})"
)
_COMMAND = re.compile(r"\\[A-Za-z]+|\\.")
_ARGUMENT = re.compile(rf"\s*({_GROUP}|\\[A-Za-z]+|.|$)")
# What Obsidian's MathJax accepts, and how the converter spells it.
_SPELLINGS = (
    (r"\\(begin|end)\{split\}", r"\\\1{aligned}"),
    (r"\\begin\{eqnarray\*?\}", r"\\begin{array}{rcl}"),
    (r"\\end\{eqnarray\*?\}", r"\\end{array}"),
    (r"\\[mh]box\b", r"\\text"),
    (r"(?<!\\)\$([^$]+)\$", r"}\1\\text{"),  # a formula within \text
    (r"(?s)\A(?!\s*\\begin\{(?:align|gather|equation|multline)\*?\})(.*\\tag\b.*)",
     r"\\begin{equation*}\1\\end{equation*}"),
)  # fmt: skip
_formatter: "HtmlFormatter[str]" = HtmlFormatter(nowrap=True, classprefix="t-")


class Typesetter:
    """Sets the formulas and the code of one view, up to `MAX_TYPESET` characters in all."""

    def __init__(self) -> None:
        self._left = MAX_TYPESET
        self._macros: dict[str, str] = {}
        # The converter would let a short macro grow until memory ends, so we expand them.
        self._converter = LatexToMathML(
            allow_unreliable_rendering=True, fancy_error=False, max_expansions=0, id_prefix="f-"
        )

    def formula(self, tex: str, *, is_block: bool) -> Markup:
        """Return a formula as MathML. One that cannot be converted is shown as typed."""
        try:
            mathml = self._converter.convert_with_global_state(
                self._prepared(tex), displaystyle=is_block
            )
        except (LatexError, OverflowError) as error:
            why = re.sub(r"^\d+: ", "", str(error))
            source = Markup('<code class="bad-formula" title="{0}">{1}{2}{1}</code>')
            return source.format(why, "$$" if is_block else "$", tex)
        # The policy forbids `style`; prose.js applies this.
        return Markup(mathml.replace(' style="', ' data-style="'))

    def code(self, text: str, language: str) -> Markup:
        """Return code with its words coloured, if its language is known."""
        lexer = _lexer(language)
        if lexer is None or len(text) > self._left:
            return escape(text)
        self._left -= len(text)
        return Markup(highlight(text, lexer, _formatter))

    def _prepared(self, tex: str) -> str:
        """Return a formula with its macros written out, in the converter's spelling."""
        self._check_size(len(tex))
        self._left -= len(tex)
        tex = _DEFINITION.sub(self._define, tex)
        if self._macros:
            tex = self._expanded(tex, _MACRO_DEPTH)
        for pattern, spelling in _SPELLINGS:
            tex = re.sub(pattern, spelling, tex)
        return tex

    def _define(self, found: re.Match[str]) -> str:
        is_operator = found["how"] == "DeclareMathOperator"
        body = rf"\operatorname{found['body']}" if is_operator else found["body"]
        self._macros[found["name"]] = body
        return ""

    def _expanded(self, tex: str, depth: int) -> str:
        done = ""
        position = 0
        while depth and (command := _COMMAND.search(tex, position)):
            body = self._macros.get(command[0])
            done += tex[position : command.start() if body else command.end()]
            position = command.end()
            if body:
                for number in sorted(set(re.findall(r"#\d", body))):
                    argument = _ARGUMENT.match(tex, position)
                    assert argument  # it matches anywhere
                    body, position = body.replace(number, argument[1]), argument.end()
                    self._check_size(len(body))
                self._left -= len(body)
                done += self._expanded(body, depth - 1)
                self._check_size(len(done) + len(tex) - position)
        return done + tex[position:]

    def _check_size(self, size: int) -> None:
        if size > MAX_FORMULA:
            raise OverflowError(f"A formula may have {MAX_FORMULA:,} characters.")
        if size > self._left:
            raise OverflowError("This page has too many formulas to set them all.")


@lru_cache(maxsize=256)  # an unknown name makes Pygments search for plugins
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None
