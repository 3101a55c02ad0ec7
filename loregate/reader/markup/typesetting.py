"""Formulas as MathML, and code in colours."""

import re
from collections.abc import Callable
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
_OTHER_DEFINITION = re.compile(r"\\(?:g?def|let|(?:new|renew|provide)command)(?![A-Za-z])")
_COMMAND = re.compile(r"\\[A-Za-z]+|\\.")
_ARGUMENT = re.compile(rf"\s*({_GROUP}|\\[A-Za-z]+|.|$)")
# What Obsidian's MathJax accepts, and how the converter spells it.
_SPELLINGS: dict[str, str | Callable[[re.Match[str]], str]] = {
    r"\\(begin|end)\{split\}": r"\\\1{aligned}",
    r"\\(begin|end)\{smallmatrix\}": r"\\\1{matrix}",
    r"\\begin\{eqnarray\*?\}": r"\\begin{array}{rcl}",
    r"\\end\{eqnarray\*?\}": r"\\end{array}",
    rf"\\substack({_GROUP})": lambda it: rf"\begin{{subarray}}{{c}}{it[1][1:-1]}\end{{subarray}}",
    r"\\mathop\{(?:\\mathrm|\\text)?(\{[^{}]*\}|[^{}]*)\}\\limits": r"\\operatorname*{\1}",
    r"color\{#([0-9A-Fa-f]{6})\}": r"color[HTML]{\1}",
    r"\\require\{\w+\}|\\(?:small|tiny|(?i:large|huge))\b": "",
    r"\\[mh]box\b": r"\\text",
    r"\\text\{[^{}$]*\}": lambda text: re.sub(r"(?<!\\)[_&#]", r"\\\g<0>", text[0]),
    r"(?<!\\)\$([^$]+)\$": r"}\1\\text{",  # a formula within \text
    r"(?s)\A(?!.*\\begin\b)(.*\\\\.*)": r"\\begin{gathered}\1\\end{gathered}",  # bare line breaks
    r"(?s)\A(?!\s*\\begin\{(?:align|gather|equation|multline)\*?\})(.*\\tag\b.*)": (
        r"\\begin{equation*}\1\\end{equation*}"
    ),
}
_formatter: "HtmlFormatter[str]" = HtmlFormatter(nowrap=True, classprefix="t-")


class Typesetter:
    """Sets the formulas and the code of one view, up to `MAX_TYPESET` characters in all."""

    def __init__(self) -> None:
        self._left = MAX_TYPESET
        self._macros: dict[str, str] = {}
        self._converter = LatexToMathML(
            allow_unreliable_rendering=True, fancy_error=False, id_prefix="f-"
        )

    def formula(self, tex: str, *, is_block: bool) -> Markup:
        """Return a formula as MathML. One that cannot be converted is shown as typed."""
        try:
            mathml = self._converter.convert_with_global_state(
                self._prepared(tex), displaystyle=is_block
            )
        except (LatexError, ValueError) as error:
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
        for pattern, spelling in _SPELLINGS.items():
            tex = re.sub(pattern, spelling, tex)
        # The converter must see no definition: it would let a short macro end the process.
        if found := _OTHER_DEFINITION.search(tex):
            raise ValueError(f"This use of {found[0]} is not supported.")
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
            raise ValueError(f"A formula may have {MAX_FORMULA:,} characters.")
        if size > self._left:
            raise ValueError("This page has too many formulas to set them all.")


@lru_cache(maxsize=256)  # an unknown name makes Pygments search for plugins
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None
