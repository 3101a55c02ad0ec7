"""Make a model's Markdown safe for a page: it can link to pages, and do nothing else."""

import re

from loregate.synthesis.page_access import PageNames
from vault.pages.escape import link_label
from vault.pages.prose import sub_in_prose

_PERCENTS = "\x01\x01"  # stands in for `%%`, which would hide prose from the scanner
_OURS_TO_WRITE = re.compile(r"\A---\n(?:\w+:.*\n(?:[ -].*\n)*?)+---\n|\A\s*# .*")
_FOOTNOTE = re.compile(r"^[ \t>]*(?:[-*+] )?\[\^[^\[\]\s]+\]:.*\n?", re.M)
_WIKILINK = re.compile(r"!?\[\[([^\[\]\n]{1,300})\]\]")
_WEB_LINK = re.compile(r"!?\[(?!\^)([^\[\]\n]{0,500})\]\(([^()\s]{0,2000}+)[^()\n]{0,200}\)")
# A tag, an image, what is left of a link, and a link's definition.
_ACTIVE = re.compile(
    r"<(?=[A-Za-z/?%!])|(?<=!)\[(?!\^)|(?<=[^\]]\]):(?=\s{0,20}\S{0,200}[/:.]\w)"
    r"|(?<=\])\((?!\[\[)"  # `[label]([[page]])` is how we link in Logseq
)
# A viewer without mathematics reads a formula as Markdown. A backslash would change the formula,
# so a space disarms what could be a tag, an image or an address there, and the rest stays.
_ACTIVE_IN_FORMULA = re.compile(
    r"<(?=[/?%!]|[\w.+-]{1,200}[:@]|[A-Za-z][\w-]{0,200}(?:/?>|\s{1,200}[A-Za-z_:>/]))"
    r"|^(?:[-+*> \t]|\d{1,9}[.)] ){0,40}<(?=[A-Za-z])|!(?=\[[^^])"
    r"|\](?=\((?![^()\n:/&]{0,200}\))|:\s{0,20}\S{0,200}[/:.]\w)",
    re.M,
)
# The model has not seen the code, and what follows such an address would escape the rules below.
_CODE_ADDRESS = re.compile(r"<(?=code:)", re.I)
# Obsidian's Dataview runs these as code.
_SCRIPT = re.compile(r"(?<=```|~~~)[ \t]*dataview\w*|(?<=`)\$=", re.I)


def sanitized(text: str, names: PageNames, material: str = "") -> str:
    """Return a model's text without front matter, footnotes, HTML, images or scripts.

    A link to no page loses its brackets, and an address stays only if `material` has it.
    """
    text = _OURS_TO_WRITE.sub("", _OURS_TO_WRITE.sub("", text.strip(), 1), 1).strip()
    text = _SCRIPT.sub("", text).replace("<!--", "<\\!--").replace("%%", _PERCENTS)
    text = _CODE_ADDRESS.sub("&lt;", text)
    text = sub_in_prose(_FOOTNOTE, lambda _: "", text)
    text = sub_in_prose(_WEB_LINK, lambda found: _address(found, material), text, in_formulas=False)
    text = sub_in_prose(_WIKILINK, lambda found: _link(found, names), text, in_formulas=False)
    text = sub_in_prose(_ACTIVE, lambda found: f"\\{found[0]}", text, in_formulas=False)
    text = sub_in_prose(_ACTIVE_IN_FORMULA, lambda found: f"{found[0]} ", text)
    text = sub_in_prose(re.compile(_PERCENTS), lambda _: "%\\%", text)
    return text.replace("\x01", "%").strip()


def as_field(text: str, limit: int = 120) -> str:
    """Return a model's title, description or cue as plain words: a link would count there too."""
    return link_label(text)[:limit].strip()


def _address(found: re.Match[str], material: str) -> str:
    """Return a web link as plain text."""
    is_real = found[2].startswith(("http://", "https://")) and found[2] in material
    return f"{found[1]} ({found[2]})" if is_real else found[1]


def _link(found: re.Match[str], names: PageNames) -> str:
    """Return a wikilink to the page that is meant, or plain words if there is none."""
    target, _, label = found[1].replace("\\|", "|").partition("|")
    name = target.strip() if names.find(target) else target.partition("#")[0].strip()
    if not (name and (path := names.find(name))):
        return label or target
    link = names.link(path, label or ("" if "/" in name else name))
    in_table = found.string.startswith("|", found.string.rfind("\n", 0, found.start()) + 1)
    return link.replace("|", "\\|") if in_table else link
