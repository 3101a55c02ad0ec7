"""A page or a source's text as the index holds it: masked, and cut into passages."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache

from loregate.search import language
from loregate.search.language import Analyzer
from loregate.search.tables import Document, Facts, Name, document, scope, terms_of
from loregate.sources.text import Provenance, parse_source
from vault import layout
from vault.links.resolver import link_name
from vault.pages.body import body_of
from vault.pages.page import Fields, Page
from vault.pages.prose import find_prose
from vault.pages.tags import tags_of
from vault.regions import find_regions
from vault.secrets import mask
from vault.text import fold, one_line, well_formed, without_spans

LONGEST = 500
_SHORTEST = 120
_BLANK_LINES = re.compile(r"\n[ \t]*\n\s*")
_ENDINGS = (("\n", ". ", "? ", "! ", "。", "？", "！", "। ", "؟ "), (" ", "，", "、"))


_LONGEST_TITLE = 300
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
# Indexed elsewhere, or the same on so many pages that they would only add false hits.
_NOT_PROSE = {"title", "type", "tags", "aliases", "status", "scope", "visibility_scope", "tier"}
_NOT_PROSE |= {"targets", "sensitivity", "confidence", "evidence_strength", "promote_to_global"}
_NOT_PROSE |= {"cues", "project"}

# A footnote's definition, with the lines that follow it directly and the indented paragraphs.
_FOOTNOTE = re.compile(
    r"^ {0,3}(\[\^[^\s\[\]]+\]):.*(?:\n(?! {0,3}\[\^|#|[ \t]*$).*|\n[ \t]*\n(?: {4}|\t).*)*", re.M
)
_FOOTNOTE_MARK = re.compile(r"\[\^[^\s\[\]]+\]")
_PATH = re.compile(r"[\w.@+/-]+")
_FILE_NAME = re.compile(r".*\.[A-Za-z]\w*|[A-Z]\w*file")
_LONGEST_PATH = 300

MAX_SOURCE_BYTES = 32 * 1024 * 1024
_PASSAGES_A_CHUNK = 4


def split(text: str) -> list[str]:
    """Paragraphs, short ones joined and long ones cut at a sentence. A heading starts a passage."""
    passages: list[str] = []
    for block in _BLANK_LINES.split(text):
        for piece in _pieces(block.strip()):
            if passages and _continues(passages[-1], piece):
                passages[-1] += "\n" + piece
            else:
                passages.append(piece)
    return passages


def _continues(passage: str, piece: str) -> bool:
    if len(passage) >= _SHORTEST:
        return False
    return not piece.startswith("#") or passage.rpartition("\n")[2].startswith("#")


def _pieces(block: str) -> Iterator[str]:
    start = 0
    while len(block) - start > LONGEST:
        end = _break_after(block, start)
        if piece := block[start:end].strip():
            yield piece
        start = end
    if piece := block[start:].strip():
        yield piece


def _break_after(block: str, start: int) -> int:
    for endings in _ENDINGS:
        found = max(block.rfind(ending, start + _SHORTEST, start + LONGEST) for ending in endings)
        if found >= 0:
            return found + 1
    return start + LONGEST


def page_document(
    path: str, data: bytes, page: Page, fields: Fields, analyzer: Analyzer, dialect: str
) -> Document:
    """Return a page as the index stores it."""
    body = _without_regions(body_of(data))
    facts = _facts(path, page, fields, tags_of(fields, body, dialect))
    names = [facts.title, *map(mask, _texts(fields.get("aliases"))), layout.stem(path)]
    labels = mask("\n".join([*_texts(fields.get("tags")), *(one.text for one in page.headings)]))
    prose, footnotes = _without_footnotes(mask(body))
    passages = (split(prose) + split(mask("\n".join(_properties(fields))))) or [""]
    searched = _with_footnotes(passages, footnotes)
    cues = [mask(cue) for cue in _texts(fields.get("cues"))]
    projects = {_label(project) for project in _projects(path, fields)} or {""}
    return document(analyzer, facts, names, labels, passages, searched)._replace(
        cues=" \n ".join(terms_of(analyzer, cue) for cue in cues),
        scopes=" ".join(map(scope, sorted(projects))),
        links=_links(page),
        files=_files_named("\n".join([facts.title, *searched, *cues])),
        known_as=[*map(_name, names[:-1]), _name(mask(names[-1]), is_file_name=True)],
    )


def _name(text: str, is_file_name: bool = False) -> Name:
    name = well_formed(text[:_LONGEST_TITLE])
    return Name(name, language.fold(name), language.name_words(name), is_file_name)


def _without_footnotes(body: str) -> tuple[str, dict[str, str]]:
    """Return a body without the definitions of its footnotes, and their text by mark."""
    found = list(_FOOTNOTE.finditer(body)) if "[^" in body else []
    if not found:
        return body, {}
    outside_code = find_prose(body).text
    found = [footnote for footnote in found if outside_code.startswith("[^", footnote.start(1))]
    footnotes: dict[str, list[str]] = {}
    for footnote in found:
        footnotes.setdefault(footnote[1], []).append(body[footnote.end(1) + 1 : footnote.end()])
    prose = without_spans(body, (footnote.span() for footnote in found))
    return prose, {mark: " ".join(texts) for mark, texts in footnotes.items()}


def _with_footnotes(passages: list[str], footnotes: dict[str, str]) -> list[str]:
    """Add each footnote to the first passage that cites it, so that its words find the prose."""
    if not footnotes:
        return passages
    left = dict(footnotes)
    texts = [
        " ".join([text, *(left.pop(mark, "") for mark in _FOOTNOTE_MARK.findall(text))])
        for text in passages
    ]
    texts[0] = " ".join([texts[0], *left.values()])  # those that nothing cites
    return texts


def _files_named(text: str) -> list[str]:
    """Return what looks like a path or a file's name. A citation of code has its project first."""
    chunks = (one for one in text.split() if "." in one or "/" in one or "file" in one)
    words = _PATH.findall(" ".join(chunk for chunk in chunks if "://" not in chunk))
    paths = {word.rstrip("./").removeprefix("./") for word in words if len(word) <= _LONGEST_PATH}
    return sorted(path for path in paths if "/" in path or _FILE_NAME.fullmatch(path))


def _facts(path: str, page: Page, fields: Fields, tags: list[str]) -> Facts:
    heading = [one.text for one in page.headings[:1] if one.level == 1]
    title = next(iter([*_texts(fields.get("title")), *heading]), layout.stem(path))
    superseded = _texts(fields.get("superseded_by"))
    cited = [(one.project, one.path, one.quote) for one in page.code_citations]
    cited = [one for one in cited if mask(one[2]) == one[2]]  # the index holds no secret
    return Facts(
        path=path,
        title=one_line(mask(title))[:_LONGEST_TITLE],
        type=_label(_text(fields, "type")),
        updated=_date(fields, "updated"),
        status="superseded" if superseded else _label(_text(fields, "status")),
        verify_by=_date(fields, "verify_by_date"),
        projects=_members(_projects(path, fields)),
        tags=_members(_texts(tags)),
        supersedes="\n".join(_superseded(page, fields)),
        code=json.dumps(cited) if cited else "",
        problem=next(
            (mask(f"line {one.line}: {one.message} {one.hint}") for one in page.problems), ""
        ),
    )


def _texts(value: object) -> list[str]:
    """The text in a value of any shape."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in _texts(item)]
    return [one_line(value)] if value is not None and str(value).strip() else []


def _text(fields: Fields, key: str) -> str:
    return " ".join(_texts(fields.get(key)))


def _date(fields: Fields, key: str) -> str:
    found = _DATE.match(_text(fields, key))
    return found[0] if found else ""


@lru_cache(maxsize=1024)
def _label(text: str) -> str:
    """Remembered, as the same few types, statuses and tags are on most pages."""
    return fold(mask(text))


def _members(names: list[str]) -> str:
    return _label("".join(f"\n{name}/" for name in names))


def _projects(path: str, fields: Fields) -> list[str]:
    folder = path.split("/")[1:-1][:1] if path.startswith("projects/") else []
    return folder + named_projects(fields)


def named_projects(fields: Fields) -> list[str]:
    """Return the projects that a page's `scope` and `project` name."""
    kind, _, slug = _text(fields, "scope").partition(":")
    scoped = [slug] if kind == "project" and slug else []
    return scoped + _texts(fields.get("project"))


def _superseded(page: Page, fields: Fields) -> list[str]:
    linked = [link.target for link in page.links if link.field == "supersedes"]
    return linked + [text for text in _texts(fields.get("supersedes")) if "[" not in text]


def _properties(fields: Fields) -> Iterator[str]:
    for key in fields:
        if key not in _NOT_PROSE and any(map(str.isalpha, text := _text(fields, key))):
            yield f"{key}: {text}"


def _without_regions(body: str) -> str:
    """A generated region repeats other pages, and would answer for them."""
    with_markers = (
        (body.rfind("<!--", 0, region.start), body.index("-->", region.end) + 3)
        for region in find_regions(body)
    )
    return without_spans(body, with_markers)


def _links(page: Page) -> str:
    rows = (
        (link_name(one.target), one.target, "m" if one.markdown else "", one.field)
        for one in page.links
    )
    return "".join(dict.fromkeys("\n" + "\t".join(map(one_line, row)) for row in rows if row[1]))


def source_documents(path: str, data: bytes, analyzer: Analyzer) -> Iterator[Document]:
    """Yield a source's text as chunks of a few passages each."""
    source = parse_source(data)
    about = source.provenance or Provenance()
    title = one_line(mask(about.title)) or layout.stem(path)
    too_long = f"Only its first {MAX_SOURCE_BYTES >> 20} MiB are searched. Split it."
    problem = too_long if len(data) > MAX_SOURCE_BYTES else ""
    facts = Facts(path, title=title, supersedes=about.replaces, problem=problem)
    for page in source.pages:
        pieces = split(mask(page.plain))
        for start in range(0, len(pieces), _PASSAGES_A_CHUNK):
            chunk = pieces[start : start + _PASSAGES_A_CHUNK]
            yield document(analyzer, facts._replace(page=page.number), [], title, chunk)
