"""Write a MathML or Office formula on one line, as a person would type it: `x=(a+b)/2`, `mc²`.

That form can be searched for and quoted. Brackets show the grouping that the layout showed.
"""

import re
from collections.abc import Callable, Iterable
from xml.etree.ElementTree import Element

from loregate.sources.text import lowered, raised

_UNSHOWN = {"annotation", "annotation-xml", "mphantom", "del", "moveFrom"}
_TOKENS = {"t", "mi", "mn", "mo", "mtext", "ms", "ci", "cn", "csymbol"}
_INVISIBLE_OPERATORS = str.maketrans("\u2061\u2064", "  ", "\u2062\u2063\u200b")
_ACCENTS = dict(
    zip("^ˆ~˜¯‾―˙¨→", "\u0302\u0302\u0303\u0303\u0305\u0305\u0305\u0307\u0308\u20d7", strict=True)
)
_SINGLE_TERM = re.compile(r"(?:[\d.,]+|[^\W\d_]+|\S)[²³¹⁰-₋\u0300-\u036f\u20d7]*|\([^()]*\)")


def formula_text(formula: Element) -> str:
    """Return a `math` or an `oMath` element as text."""
    text = _text(formula).translate(_INVISIBLE_OPERATORS)
    return re.sub(r" (?=[)\]},;])", "", " ".join(text.split()))


def local_name(element: Element) -> str:
    """Return an element's name without its namespace or prefix, or "" for a comment."""
    return element.tag.rpartition("}")[2].rpartition(":")[2] if isinstance(element.tag, str) else ""


def _text(element: Element) -> str:
    name = local_name(element)
    if not name or name in _UNSHOWN or name.endswith("Pr"):
        return ""
    if name in _TOKENS:
        token = "".join(element.itertext())
        # A word, such as sin, must not run into its neighbours.
        return f" {token} " if name in ("mi", "mo") and re.search("[a-z]{2}", token) else token
    if name in _OFFICE_LAYOUTS:
        return _OFFICE_LAYOUTS[name](_OfficeLayout(element))
    parts = [_text(child) for child in element if local_name(child)]
    return _mathml_layout(name, element, parts)


def _mathml_layout(name: str, element: Element, parts: list[str]) -> str:
    """Return a MathML element, given the text of its children."""
    first, second, third = [*parts, "", "", ""][:3]
    match name:
        case "mfrac":
            has_bar = not re.fullmatch(r"0[a-z]*", element.get("linethickness", ""))
            return _fraction(first, second, has_bar)
        case "msqrt" | "mroot":
            return _root(first, second) if name == "mroot" else _root("".join(parts))
        case "menclose" if "strike" in element.get("notation", ""):
            return f" cancel({''.join(parts)})"
        case "msub" | "munder":
            return _scripts(first, second, "")
        case "msup" | "mover":
            return _accented(first, second) if name == "mover" else _scripts(first, "", second)
        case "msubsup" | "munderover":
            return _scripts(first, second, third)
        case "mmultiscripts":
            names = [local_name(child) for child in element if local_name(child)]
            at = names.index("mprescripts") if "mprescripts" in names else len(parts)
            before = _scripts("", "".join(parts[at + 1 :: 2]), "".join(parts[at + 2 :: 2]))
            return before + _scripts(first, "".join(parts[1:at:2]), "".join(parts[2:at:2]))
        case "mfenced":
            inside = element.get("separators", ",")[:1].join(parts)
            return element.get("open", "(") + inside + element.get("close", ")")
        case "apply":  # content markup, which names its operator with an empty element
            operator = first or "".join(map(local_name, element[:1]))
            return f"{operator}({', '.join(parts[1:])})"
    separator = {"mtable": "; ", "mtr": " ", "mlabeledtr": " ", "oMathPara": "; "}.get(name, "")
    loose_text = " " if name == "mspace" else (element.text or "").strip()
    return loose_text + separator.join(filter(None, parts))


class _OfficeLayout:
    """A layout of Office's mathematics. Its parts are found by name, as in `layout["num"]`."""

    def __init__(self, element: Element) -> None:
        self._element = element

    def __getitem__(self, name: str) -> str:
        return "".join(self.each(name))

    def each(self, name: str) -> Iterable[str]:
        """Return the text of every part of this name."""
        return map(_text, self._element.iterfind("{*}" + name))

    def setting(self, name: str, default: str) -> str:
        """Return the value of one of its properties, such as the sign of a sum."""
        found = self._element.find(f"{{*}}{local_name(self._element)}Pr/{{*}}{name}")
        return default if found is None else "".join(found.attrib.values())


_OFFICE_LAYOUTS: dict[str, Callable[[_OfficeLayout], str]] = {
    "f": lambda f: _fraction(f["num"], f["den"], f.setting("type", "") != "noBar"),
    "rad": lambda rad: _root(rad["e"], rad["deg"]),
    "sSub": lambda s: _scripts(s["e"], s["sub"], ""),
    "sSup": lambda s: _scripts(s["e"], "", s["sup"]),
    "sSubSup": lambda s: _scripts(s["e"], s["sub"], s["sup"]),
    "sPre": lambda s: " " + _scripts("", s["sub"], s["sup"]) + s["e"],
    "limLow": lambda lim: _scripts(lim["e"], lim["lim"], ""),
    "limUpp": lambda lim: _scripts(lim["e"], "", lim["lim"]),
    "nary": lambda n: f"{_scripts(n.setting('chr', '∫'), n['sub'], n['sup'])} {n['e']}",
    "func": lambda func: f" {func['fName']} {_grouped(func['e'])}",
    "acc": lambda acc: _accented(acc["e"], acc.setting("chr", "^")),
    "bar": lambda bar: _accented(bar["e"], "¯" if bar.setting("pos", "") == "top" else "\u0332"),
    "d": lambda d: (
        d.setting("begChr", "(")
        + d.setting("sepChr", "|").join(d.each("e"))
        + d.setting("endChr", ")")
    ),
    "eqArr": lambda rows: "; ".join(rows.each("e")).replace("&", ""),  # & only aligns the rows
    "m": lambda matrix: "; ".join(matrix.each("mr")),
    "mr": lambda row: " ".join(row.each("e")),
}


def _grouped(text: str) -> str:
    text = text.strip()
    return text if not text or _SINGLE_TERM.fullmatch(text) else f"({text})"


def _fraction(above: str, below: str, has_bar: bool) -> str:
    """Return a fraction. The spaces keep 2½ from reading as 21/2."""
    return f" {_grouped(above)}/{_grouped(below)} " if has_bar else f"{above}; {below}"


def _root(inside: str, degree: str = "") -> str:
    return f"root({degree}, {inside})" if degree.strip() else f"√({inside})"


def _scripts(base: str, below: str, above: str) -> str:
    text = _grouped(base) if "/" in base else base.rstrip()
    scripts = lowered(below.strip()) + raised(above.strip())
    # What follows must not read as more of the script.
    return text + scripts + (" " if re.search(r"[\^_]\w+$", scripts) else "")


def _accented(base: str, mark: str) -> str:
    mark = _ACCENTS.get(mark, mark)
    is_accent = re.fullmatch("[\u0300-\u036f\u20d0-\u20ff]", mark)
    return _grouped(base) + mark if is_accent else _scripts(base, "", mark)
