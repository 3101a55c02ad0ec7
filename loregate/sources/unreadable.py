"""Say in plain words what a file is when it cannot be read, or is not what its name says."""

import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from loregate.sources.document import Refusal, is_unicode
from loregate.sources.formats import FORMATS, TITLES, Format, is_mail


class _Kind(NamedTuple):
    """A kind of file that is not read."""

    sign: str  # a pattern for what gives it away
    what: str
    remedy: str


_FETCH_AGAIN = "Download or copy it again, or open it in its own program and save a fresh copy."
_SAVE_AS = "Open it and save it as {}."
_EXPORT = "Open it in its own program and export it as PDF."
_UNPACK = "Unpack it, and ingest the documents inside."
_READ_PICTURE = "To read its text, run `tesseract FILE out` on a PNG or JPEG, and ingest out.txt."
_TRANSCRIBE = "Ingest a transcript or its subtitles."
_IWORK = "Choose File > Export To, and ingest the Word, Excel, PowerPoint or PDF file."

_BY_NAME = (
    _Kind(
        r"\.g(doc|sheet|slides|draw|form|site)$",
        "only a link to a document in Google Drive",
        "Open it, choose File > Download, and ingest that copy.",
    ),
    _Kind(
        r"\.icloud$",
        "only a placeholder for a file that is in iCloud",
        "Choose Download Now in the Finder, and ingest the file that appears.",
    ),
    _Kind(
        r"\.(url|webloc)$",
        "only a shortcut to something on the web",
        "Open it, and ingest its address or a downloaded copy.",
    ),
    _Kind(
        r"\.crdownload$|\.\w{3,4}\.part$",
        "an unfinished download",
        "Ingest it when it is complete.",
    ),
    _Kind(r"^~\$.*\.(doc|xls|ppt)", "Office's lock on an open file", "Ingest the file without ~$."),
)
# Each sign from here on is matched at the start of the file.
_POINTERS = (
    _Kind(
        r"version https://git-lfs\.github\.com/spec/v1\s+oid ",
        "a Git LFS pointer, and not the file itself",
        "Run `git lfs pull` in its repository, and ingest it again.",
    ),
    _Kind(
        r"/annex/objects/\S+\s*\Z",
        "a git-annex pointer, and not the file itself",
        "Run `git annex get` on it, and ingest it again.",
    ),
)
_WEB_ARCHIVE = _Kind(
    r"(?i)From: [^\n]*Saved by |MIME-Version: 1\.0\s+(X-Document-Type:|"
    r"Content-Type: multipart/related;\s+boundary=\"-+=_NextPart_\w+\.\w+\"\s+This document)",
    "a web page archive (MHTML)",
    "Open it in a browser, and save it as HTML or print it to PDF.",
)
_TEXT_KINDS = (
    _WEB_ARCHIVE,
    _Kind(
        r"(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?(<!DOCTYPE svg|<svg\s[^>]*xmlns)",
        "a picture (SVG)",
        "Open it in a browser and print it to PDF.",
    ),
    _Kind(
        r".{0,100}(<\?mso-application |\?>\s*<office:document\s)",
        "an office document saved as one XML file",
        _SAVE_AS.format("DOCX, XLSX or PPTX"),
    ),
    _Kind("%!PS", "PostScript", "Convert it with `ps2pdf`, and ingest the PDF."),
)
_BINARY_KINDS = (
    _Kind(
        r"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|BM....\0\0\0\0|RIFF....WEBP|8BPS"
        r"|....ftyp(hei|hev|mif1|avif)|\0\0\0\x0c(jP|JXL)",
        "a picture",
        _READ_PICTURE,
    ),
    _Kind(
        r"ID3|\xff[\xf1\xf2\xf3\xf9\xfa\xfb]|fLaC|OggS|RIFF....WAVE|FORM....AIF|....ftypM4[AB]"
        r"|#!AMR|caff",
        "an audio recording",
        _TRANSCRIBE,
    ),
    _Kind(
        r"....(ftyp|moov)|\x1a\x45\xdf\xa3|RIFF....AVI |\x30\x26\xb2\x75|\0\0\x01\xba|FLV\x01",
        "a video or audio recording",
        _TRANSCRIBE,
    ),
    _Kind(
        r"\x1f\x8b|7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh\d|\x28\xb5\x2f\xfd|.{257}ustar",
        "a compressed file or an archive",
        _UNPACK,
    ),
    _Kind("!BDN", "an Outlook mailbox", "Save the messages that you want as .eml files."),
    _Kind("bplist00.*WebMainResource", "a Safari web archive", _WEB_ARCHIVE.remedy),
    _Kind(".{60}BOOKMOBI", "a Kindle book", "Convert it to EPUB, as Calibre can."),
    _Kind("AT&TFORM", "a DjVu scan", "Convert it with `ddjvu -format=pdf`, and ingest the PDF."),
    _Kind(r"\xe4\x52\x5c\x7b\x8c\xd8", "a OneNote section", _EXPORT),
    _Kind("SQLite format 3", "a database", "Export the tables that you want as CSV."),
    _Kind(r"\x7fELF|MZ|\xcf\xfa\xed\xfe", "a program", "Ingest its documentation."),
    _Kind(r"\0\x05\x16\x07", "macOS's notes on another file", "Ingest the file without ._"),
    _Kind(r"\0+\Z", "filled with zeros, as an unfinished download is", _FETCH_AGAIN),
)
_OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
# Each sign is the name of a stream. A message may hold any of the others, so it comes first.
_OLE_KINDS = {
    ".msg": _Kind(
        "__substg1.0_",
        "an Outlook message (.msg)",
        "Save it from Outlook as .eml or HTML, or print it to PDF.",
    ),
    "": _Kind("EncryptedPackage", "password-protected", "Save a copy without the password."),
    ".doc": _Kind("WordDocument\0", "an old binary Word file (.doc)", _SAVE_AS.format("DOCX")),
    ".ppt": _Kind(
        "PowerPoint Document\0", "an old binary PowerPoint file (.ppt)", _SAVE_AS.format("PPTX")
    ),
    ".xls": _Kind("Workbook\0", "an old binary Excel file (.xls)", _SAVE_AS.format("XLSX")),
}
_OTHER_OLE = _Kind("", "in an old binary Office format", _SAVE_AS.format("DOCX, XLSX, PPTX or PDF"))
# Each sign is matched against the names in a ZIP container.
_ZIP_KINDS = (
    _Kind(r"encrypted-package$", "password-protected", "Save a copy without the password."),
    _Kind(
        r"(.*/)?(Index/Document\.iwa|Index\.zip|index\.apxl|buildVersionHistory\.plist)$",
        "a document of Apple's Pages, Numbers or Keynote",
        _IWORK,
    ),
    _Kind(r"xl/workbook\.bin$", "a binary Excel workbook (.xlsb)", _SAVE_AS.format("XLSX")),
    _Kind("visio/", "a Visio drawing", _EXPORT),
    _Kind(r".*\.fdseq$", "an XPS document", _EXPORT),
    _Kind(
        "(word|xl|ppt)/", "an Office file that is damaged: its main part is missing", _FETCH_AGAIN
    ),
)
_ZIP = _Kind("", "a ZIP archive", _UNPACK)
_MAILBOX = _Kind("", "a mailbox of several messages (mbox)", "Save each message as an .eml file.")
_NEXT_MESSAGE = rb"\nFrom \S+ [^\n]*\d\d:\d\d[^\n]*\n[\w-]+:"
_OPENING = 4096  # bytes

_OTHER_SUFFIXES = (".doc", ".xls", ".ppt", ".msg", ".png", ".jpg", ".zip")


def refuse_other_kinds(data: bytes, name: str) -> None:
    """Refuse a file that is known to be of a kind that no format reads."""
    if kind := _other_kind(data, name):
        raise _refusal(kind, name)
    if not data:
        hint = "If a cloud drive keeps it online only, download it first."
        raise Refusal("it is empty (0 bytes), so it has no usable text", hint)


def unknown_container(members: Sequence[str], name: str) -> Refusal:
    """Return the refusal for a ZIP container that no format reads."""
    kinds = (kind for kind in _ZIP_KINDS if any(re.match(kind.sign, each) for each in members))
    return _refusal(next(kinds, _ZIP), name)


def damaged(data: bytes, name: str) -> Refusal:
    """Return the refusal for a file that its library could not read."""
    is_pdf = data.startswith(b"%PDF-")
    lacks_end = (is_pdf and b"%%EOF" not in data[-_OPENING:]) or (
        data.startswith(b"PK") and b"PK\x05\x06" not in data[-(2**17) :]
    )
    if lacks_end:
        return Refusal("it is damaged: it is cut short, as by a broken download", _FETCH_AGAIN)
    what = "a PDF" if is_pdf else _named_format(name) or "a document"
    return Refusal(f"it is damaged, and cannot be opened as {what}", _FETCH_AGAIN)


def not_text(name: str) -> Refusal:
    """Return the refusal for bytes that are of no known kind, and are not text either."""
    if named := _named_format(name):
        cause = f"it is not what its name says ({named}): it is damaged, or of an unknown kind"
        return Refusal(cause, _FETCH_AGAIN)
    hint = "Export it as PDF or, if it is text, save it as UTF-8."
    return Refusal(f"it is not a {TITLES} file", hint)


def misnamed(name: str, found: Format) -> list[str]:
    """Return a note if a file that was read is not what its name says."""
    named = _named_format(name)
    if not named or named == found.title or (found.name == "eml" and name.endswith(".txt")):
        return []
    note = f"It is not what its name says: it is named as {named}, but holds {found.title}"
    if found.name in ("html", "text"):
        note += ". If that is the error page of a failed download, remove it with `lore rm`"
    return [note]


def _other_kind(data: bytes, name: str) -> _Kind | None:
    opening = data[:_OPENING].decode("latin-1").removeprefix("\xef\xbb\xbf")
    suffix = PurePath(name).suffix.lower()
    if by_name := [kind for kind in _BY_NAME if re.search(kind.sign, name.lower())]:
        return by_name[0]
    if data.startswith(b"%PDF-"):  # compiling the signs of all other kinds is slow
        return None
    if data.startswith(_OLE):
        return _ole_kind(data, suffix)
    kinds: Sequence[_Kind] = _TEXT_KINDS if suffix not in (".md", ".markdown", ".html") else ()
    if "\0" in opening or not is_unicode(data[:8]):  # a note may well begin with "ID3" or "MZ"
        kinds = (*kinds, *_BINARY_KINDS)
    if found := [kind for kind in (*kinds, *_POINTERS) if re.match(kind.sign, opening, re.S)]:
        return found[0]
    if suffix in (".mht", ".mhtml") and re.search("(?im)^content-type:", opening):
        return _WEB_ARCHIVE
    if data.startswith(b"From ") and is_mail(data, ".eml") and re.search(_NEXT_MESSAGE, data):
        return _MAILBOX
    return None


def _ole_kind(data: bytes, suffix: str) -> _Kind:
    """Return what an old Office container is. One may hold another, so its name breaks a tie."""
    found = {end: kind for end, kind in _OLE_KINDS.items() if kind.sign.encode("utf-16-le") in data}
    return found[suffix] if suffix and suffix in found else next(iter(found.values()), _OTHER_OLE)


def _refusal(kind: _Kind, name: str) -> Refusal:
    named = "" if name.lower().endswith(_OTHER_SUFFIXES) else _named_format(name)
    fits_any_name = re.search("password|damaged|pointer|zeros|lock|macOS", kind.what)
    despite = f", although it is named as {named}" if named and not fits_any_name else ""
    return Refusal(f"it is {kind.what}{despite}", kind.remedy)


def _named_format(name: str) -> str:
    """Return the format that a file's name promises, or ""."""
    suffix = PurePath(name).suffix.lower()
    titles = (known.title for known in FORMATS if suffix in known.suffixes)
    return next(titles, suffix[1:].upper() if suffix in _OTHER_SUFFIXES else "")
