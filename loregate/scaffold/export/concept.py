"""A page or a source's text as an OKF concept: UTF-8, a `type`, standard links and `sources`."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any
from urllib.parse import quote

from ruamel.yaml import YAML, AliasEvent, ScalarEvent, ScalarNode
from ruamel.yaml.error import YAMLError

from loregate.sources.library import Library
from loregate.sources.text import parse_source
from vault import layout
from vault.layout import is_markdown
from vault.links.editing import Splice, place_of, spliced_text, unlinking
from vault.links.resolver import RELATIONS, find_named
from vault.pages.escape import as_text
from vault.pages.front_matter import read_front_matter
from vault.pages.page import BLOCK, LOGSEQ, Fields, Link, Page
from vault.pages.parser import PLAIN_TEXT, link_scanner, parse_page
from vault.pages.writer import set_fields
from vault.pages.yaml_text import YamlFault, parse_events, plain_tag
from vault.regions import find_regions, marker
from vault.snapshot import Snapshot
from vault.text import LineFinder, digest, text_of

_IMAGE = re.compile(r"\.(?:avif|bmp|gif|jpe?g|png|svg|webp)$", re.I)
_HAS_SUFFIX = re.compile(r"\.[a-z][a-z0-9]{1,5}$", re.I)

_TYPED_READER = YAML(typ="safe", pure=True)
_TYPED_READER.version = (1, 1)


class Linker:
    """Rewrites a wiki's links as standard Markdown ones within the bundle.

    A link to a file that stays behind becomes its words. One to no file yet stays a link.
    """

    def __init__(self, now: Snapshot, exported: Collection[str]) -> None:
        self.now = now
        self.exported = exported
        self.library = Library(now)

    def rewrite(self, content: str, links: Iterable[Link], path: str) -> str:
        """Return `content`, which is in the page `path`, with these links rewritten."""
        splices = [splice for link in links for splice in self._splices(link, path, content)]
        return spliced_text(content, splices)

    def place(self, link: Link, path: str) -> str | None:
        """Return where a link leads in the bundle, or None if that is left out."""
        if found := self.now.resolver.resolve(link, path):
            return found if found in self.exported else None
        if self.now.resolver.needs_no_file(link):
            return None
        is_relative = link.markdown or link.target.startswith(("./", "../"))
        place = (place_of(link, path) if is_relative else link.target).lstrip("/")
        if not _HAS_SUFFIX.search(place):
            place += ".md"
        return None if place in self.now.ignored else place

    def _splices(self, link: Link, path: str, content: str) -> list[Splice]:
        """Return the edits that rewrite one link."""
        if link.markdown and not link.target:
            return []
        if (place := self.place(link, path)) is None:
            return unlinking(link, content)
        if link.markdown:
            is_found = self.now.resolver.resolve(link, path)
            return [Splice(*link.target_span, address(place))] if is_found else []
        where = (address(place) if link.target else "") + _fragment(link.anchor, place)
        image_mark = "!" if link.embed and _IMAGE.search(place) else ""
        return [Splice(*link.span, f"{image_mark}[{self._label(link, place)}]({where})")]

    def _label(self, link: Link, place: str) -> str:
        """Return the words that a wikilink shows."""
        is_size = link.embed and re.fullmatch(r"\d+(?:x\d+)?", link.label)
        if link.label and not is_size:
            return re.sub(r"(?<!\\)\||\\$", r"\\\g<0>", link.label)
        if link.form == BLOCK:
            return as_text(self.now.title(place))
        # In Logseq, what comes before a slash is part of the name, and no folder.
        name = link.target if self.now.dialect == LOGSEQ else posixpath.basename(link.target)
        section = link.anchor.replace("#", " > ").replace("page=", "page ")
        return as_text(" > ".join(filter(None, [name, section])))


def page_concept(linker: Linker, path: str) -> bytes:
    """Return a page as a concept. Only the fields that must change are written again."""
    content = _without_regions(_normalized(linker.now.read(path) or b""))
    page = parse_page(content.encode(), linker.now.dialect)
    data = linker.rewrite(content, [link for link in page.links if not link.field], path).encode()
    old = page.written
    new = {key: _relinked(linker, path, key.lower(), value) for key, value in old.items()}
    new = page.implied | new
    if "title" not in page.key_lines:
        new["title"] = new.get("title") or linker.now.file_title(path)
    new = _with_standard_fields(new, "reference" if layout.is_root_file(path) else "note", path)
    new = _with_sources(new, linker, page, path)
    if gone := dict.fromkeys(old.keys() - new.keys()):
        data = set_fields(data, gone, path)
    stale = {*_keys_needing_quotes(content), *(key for key in new if new[key] != old.get(key))}
    return set_fields(data, {key: new[key] for key in new if key in stale}, path)


def source_concept(data: bytes, path: str, original: bytes | None = None) -> bytes:
    """Return a source's text as a concept.

    Its words stay as they are. `original` is the document of this text, if export changed it.
    """
    content = _normalized(data)
    if parse_source(data).provenance:
        if original is not None:
            line = f'sha256: "{digest(original)}"'
            content = re.sub(r"(?m)^sha256: .*", line, content, count=1)
        if "\ntype: " not in content.partition("\n---\n")[0]:
            content = content.replace("---\n", "---\ntype: source\n", 1)
        return content.encode()
    page = parse_page(content.encode())
    kind = page.written.get("type")
    if page.has_front_matter and not page.problems and isinstance(kind, str) and kind.strip():
        return content.encode()
    if page.has_front_matter and not page.problems and "type" not in page.key_lines:
        return set_fields(content.encode(), {"type": "source"}, path)
    return f"---\ntype: source\n---\n{content}".encode()


def address(path: str) -> str:
    """Return the link target for a path of the bundle."""
    return "/" + _encoded(path)


def _fragment(anchor: str, place: str) -> str:
    """Return a link's `#part`: a heading as GitHub names it, or a block id or page as it is."""
    if anchor and is_markdown(place) and not anchor.startswith(("^", "page=")):
        anchor = re.sub(r"[^\w -]", "", anchor.rpartition("#")[2].lower()).replace(" ", "-")
    return f"#{_encoded(anchor)}" if anchor else ""


def _encoded(text: str) -> str:
    """Percent-encode only what would break a Markdown link."""
    unsafe = r"""[%#?<>\\\s()\[\]|`"^\x00-\x1f\ud800-\udfff]"""
    return re.sub(unsafe, lambda found: quote(found[0], errors="surrogateescape"), text)


def _normalized(data: bytes) -> str:
    """Return a text with LF line ends, and front matter on top between plain `---` lines."""
    content = text_of(data)
    front = read_front_matter(content)
    if front is None or front.problems:
        return content
    return f"---\n{content[front.start : front.end]}---\n{content[front.body_start :]}"


def _keys_needing_quotes(content: str) -> Iterator[str]:
    """Yield the keys that a reader which gives each value a type would misread."""
    if not (front := read_front_matter(content)):
        return
    entries = content[front.start : front.end]
    for key, value, start, end in front.entries:
        try:
            tags = list(_scalar_tags(entries[start:end]))
        except (YamlFault, YAMLError, ValueError, LookupError):  # such as the date 0000-00-00
            yield key
        else:
            is_text = isinstance(value, str) and len(tags) == 2 and tags[1].endswith(":str")
            if key in ("type", "title") and not is_text:
                yield key


def _scalar_tags(entry: str) -> Iterator[str]:
    """Yield the type of each scalar in an entry, key included. Raise as a typed reader would."""
    for event in parse_events(entry):
        if isinstance(event, AliasEvent):
            raise ValueError("its anchor may be in an entry that is written again")
        if isinstance(event, ScalarEvent):
            implied = "tag:yaml.org,2002:str" if event.style else plain_tag(event.value)
            tag = event.tag or implied
            if not tag.endswith((":str", ":merge", ":float")):  # these cannot fail
                _TYPED_READER.constructor.construct_document(ScalarNode(tag, event.value))
            yield tag


def _without_regions(content: str) -> str:
    """Return a page without its generated regions."""
    for region in reversed(find_regions(content)):
        start = content.rindex(marker(region.name, "START"), 0, region.start)
        content = content[:start] + content[region.after :]
    return content


def _links_in(linker: Linker, value: str, key: str) -> list[Link]:
    scanner = link_scanner(value, LineFinder(value), linker.now.dialect)
    return scanner.in_property(key, (0, len(value)))


def _relinked(linker: Linker, path: str, key: str, value: Any) -> Any:
    """Return a field's value with its links rewritten, at any depth."""
    if key in (*PLAIN_TEXT, "sources"):
        return value
    if isinstance(value, list):
        items = (_relinked(linker, path, key, item) for item in value)
        return [item for item, old in zip(items, value, strict=True) if item or not old]
    if isinstance(value, dict):
        return {name: _relinked(linker, path, key, item) for name, item in value.items()}
    if not isinstance(value, str):
        return value
    if links := _links_in(linker, value, key):
        return linker.rewrite(value, links, path)
    if key in RELATIONS and (found := find_named(linker.now.resolver, key, value.strip(), path)):
        return f"/{found}" if found in linker.exported else None
    return value


def _with_standard_fields(fields: Fields, default_type: str, path: str) -> Fields:
    """Return the fields with OKF's keys in lower case, a `type`, a `title` and listed tags."""
    known = ("type", "title", "sources", "description", "tags")
    fields = {key.lower() if key.lower() in known else key: fields[key] for key in fields}
    kind = fields.get("type")
    if not isinstance(kind, str) or not kind.strip() or "](" in kind:
        fields["type"] = default_type
        if kind:
            fields["original_type"] = kind
    if isinstance(tags := fields.get("tags"), str):
        fields["tags"] = [tag.lstrip("#") for tag in re.split(r"\s*,\s*|\s+(?=#)", tags) if tag]
    return fields | {"title": fields.get("title") or layout.stem(path)}


def _with_sources(fields: Fields, linker: Linker, page: Page, path: str) -> Fields:
    """Return the fields with an entry in `sources` for each citation and each listed source."""
    listed = fields.get("sources")
    if isinstance(listed, str) and listed.isdecimal():
        fields = fields | {"sources": None, "source_count": int(listed)}
        listed = None
    items = listed if isinstance(listed, list) else [listed]
    entries = [entry for item in items if item for entry in _listed_entries(linker, path, item)]
    for citation in page.citations:
        found = linker.now.resolver.resolve(citation.link, path)
        if citation.label and found and layout.is_source(found) and found in linker.exported:
            _cite(entries, citation.label, _source_entry(linker, found))
    return fields | {"sources": entries} if entries or listed else fields


def _cite(entries: list[Fields], label: str, cited: Fields) -> None:
    """Add a cited source under its footnote's label. A footnote's second source gets no id."""
    if not any(entry.get("id") == label for entry in entries):
        entries[:] = [*(entry for entry in entries if entry != cited), {"id": label, **cited}]
    elif not any(entry["resource"] == cited["resource"] for entry in entries):
        entries.append(cited)


def _listed_entries(linker: Linker, path: str, item: Any) -> Iterator[Fields]:
    """Yield the entries for one item of a page's `sources`: a mapping, links or a bare name."""
    if isinstance(item, dict):
        item = _relinked(linker, path, "source", item)
        name = item.get("resource") or item.get("url") or item.get("title")
        yield item | {"resource": name or ", ".join(map(str, item.values()))}
        return
    name = str(item).strip()
    if links := _links_in(linker, name, "sources"):
        places = filter(None, (linker.place(link, path) for link in links))
        yield from (_source_entry(linker, place) for place in places)
    elif found := find_named(linker.now.resolver, "sources", name, path):
        if found in linker.exported:
            yield _source_entry(linker, found)
    elif name not in linker.now.ignored:
        yield {"resource": name}


def _source_entry(linker: Linker, path: str) -> Fields:
    provenance = linker.library.provenance(path) or linker.library.provenance(f"{path}.md")
    if provenance and provenance.title:
        return {"resource": f"/{path}", "title": provenance.title}
    return {"resource": f"/{path}"}
