"""E-mail: the headers and the text that a mail program shows, with attachments named."""

import base64
import email
import email.policy
import re
from collections.abc import Iterator
from email.errors import CloseBoundaryNotFoundDefect, HeaderParseError
from email.header import decode_header
from email.message import Message
from typing import Any

from loregate.sources.document import Document, Job, Refusal, to_text
from loregate.sources.losses import Omissions
from loregate.sources.text import Sheet
from vault.text import one_line, with_newlines

_SHOWN_HEADERS = ("From", "To", "Cc", "Bcc", "Reply-To", "Newsgroups", "Date")
_FORWARDED = ("message/rfc822", "message/global", "message/news")
_TEXTS = ("text/plain", "text/html", "text/markdown", "text/enriched", "text/rfc822-headers")
_SEALED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


def extract(job: Job) -> Document:
    """Return a message as one page, with the messages that it forwards below it."""
    message = _parse(job.data)
    if message.get_content_type() in _SEALED:
        hint = "Open it in your mail program and print it to PDF."
        raise Refusal("it is an e-mail that is encrypted or sealed (PGP or S/MIME)", hint)
    reader = _Reader()
    subject, sender, date = (reader.header(message, name) for name in ("Subject", "From", "Date"))
    blocks = [f"# {subject}" if subject else "", *reader.message(message)]
    losses = reader.omissions.losses
    defects = (defect for part in message.walk() for defect in part.defects)
    if any(isinstance(defect, CloseBoundaryNotFoundDefect) for defect in defects):
        losses.append("whatever followed the place where the message is cut short")
    sheet = Sheet("\n\n".join(filter(None, blocks)), reading="\n".join(reader.readings))
    notes = list(dict.fromkeys(reader.notes))
    return Document([sheet], subject, sender, notes=notes, losses=losses, date=date)


def _parse(data: bytes) -> Message:
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    if length := re.match(rb"(\d+) *\n", data):  # Apple's .emlx, which has its own data below
        data = data[length.end() :][: int(length[1])]
    return email.message_from_bytes(data, policy=email.policy.default)


class _Reader:
    """Turns the parts of one message into blocks of Markdown."""

    def __init__(self) -> None:
        self.omissions = Omissions()
        self.notes: list[str] = []
        self.readings: list[str] = []

    def message(self, message: Message) -> Iterator[str]:
        headers = ((name, self.header(message, name)) for name in _SHOWN_HEADERS)
        yield "\n".join(f"- {name}: {value}" for name, value in headers if value)
        yield from self._part(message)

    def header(self, message: Message, name: str) -> str:
        """Return a header as it was written, since parsing its addresses would lose odd ones."""
        values = [value for key, value in message.raw_items() if key.lower() == name.lower()]
        raw = re.sub(r"\r?\n", "", ", ".join(values)).encode("utf-8", "surrogateescape")
        charsets = [part.get_content_charset() for part in message.walk()]
        try:
            pieces = decode_header(raw.decode("latin-1"))  # which keeps each byte as it is
            return one_line("".join(_header_piece(*piece, charsets) for piece in pieces))
        except (Refusal, HeaderParseError):
            return one_line(raw.decode(errors="replace"))

    def _part(self, part: Message) -> Iterator[str]:
        kind = part.get_content_type()
        children: Any = part.get_payload() if part.is_multipart() else []
        if kind in _FORWARDED and children:
            yield from self._forwarded(part, children[0])
        elif kind == "multipart/alternative" and children:
            yield from self._best_alternative(children)
        elif kind == "message/delivery-status":
            fields = (field for child in children for field in child.raw_items())
            yield "\n".join(f"- {name}: {one_line(value)}" for name, value in fields)
        elif children and kind not in _SEALED:
            for child in children:
                if not child.get_content_type().endswith("-signature"):
                    yield from self._part(child)
        elif _is_body(part):
            yield one_line(part.get_filename(""))
            yield self._text(part)
        else:
            yield self._named(part)

    def _forwarded(self, part: Message, inner: Message) -> Iterator[str]:
        # The standard forbids this, and so the library does not undo it, but programs do it.
        if "base64" in str(part.get("Content-Transfer-Encoding")).lower() and not inner.keys():
            inner = _parse(base64.b64decode(f"{inner.get_payload()}=="))
        yield f"## Attached message: {self.header(inner, 'Subject') or 'no subject'}"
        yield from self.message(inner)

    def _best_alternative(self, parts: list[Message]) -> Iterator[str]:
        """Yield the richest form that has text, as a mail program shows it. It comes last."""
        forms = [part for part in parts if part.is_multipart() or _is_body(part)]
        forms.sort(key=_is_rich)
        for form in reversed(forms):
            blocks = list(self._part(form))
            yield from blocks
            if any(map(str.strip, blocks)):
                break
        yield from (self._named(part) for part in parts if part not in forms)

    def _text(self, part: Message) -> str:
        data: Any = part.get_payload(decode=True) or b""
        charset = part.get_content_charset("")
        if charset.endswith("utf-7"):  # it would pass for ASCII
            data = data.decode("utf-7", errors="replace").encode(errors="replace")
        try:
            if part.get_content_type() == "text/html":
                return self._html(data, charset)
            text, notes = to_text(data, charset)
        except Refusal:  # it is no text, whatever it says
            return self._named(part)
        self.notes += notes
        self.readings.append(text)
        text = with_newlines(text)
        if str(part.get_param("format")).lower() == "flowed":
            return _unwrapped(text, str(part.get_param("delsp")).lower() == "yes")
        return text.strip("\n")

    def _html(self, data: bytes, charset: str) -> str:
        # Slow to import, and plain mail does not need it.
        from loregate.sources.formats.html import keep_what_shows, read_content, read_html

        page, notes = read_html(data, charset)
        keep_what_shows(page)
        for table in page.find_all("table"):  # mail is laid out with tables inside tables
            if table.find("table"):
                table["role"] = "presentation"
        sheet = read_content(page, self.omissions)
        self.notes += notes
        self.readings.append(sheet.reading)
        return sheet.body

    def _named(self, part: Message) -> str:
        """Return the line that stands for an attachment or a picture."""
        is_attached = part.get_content_disposition() == "attachment"
        is_picture = part.get_content_maintype() == "image" and not is_attached
        name = one_line(part.get_filename() or part.get_content_type())
        kind = "inline picture" if is_picture else "attachment"
        return f"{name}{self.omissions.placeholder(kind, name)}".strip()


def _header_piece(piece: bytes | str, charset: str | None, others: list[str | None]) -> str:
    """Return a piece of a header. One that names no charset may be in that of a body."""
    data = piece.encode("latin-1") if isinstance(piece, str) else piece
    return to_text(data, (charset or "").partition("*")[0], *others)[0]


def _is_rich(part: Message) -> bool:
    return part.get_content_type() != "text/plain"


def _is_body(part: Message) -> bool:
    """Return whether a part is shown as text. One that only claims to have parts is."""
    is_text = part.get_content_type() in _TEXTS or part.get_content_maintype() == "multipart"
    is_file = part.get_content_disposition() == "attachment"
    return is_text and not is_file and not part.is_multipart()


def _unwrapped(text: str, drops_space: bool) -> str:
    """Join the lines that end in a space, which RFC 3676 marks as wrapped for sending only."""
    lines: list[str] = []
    open_depth = None  # how deeply the line above is quoted, if it goes on
    for line in text.strip("\n").split("\n"):
        words = line.lstrip(">")
        depth = len(line) - len(words)
        words = words.removeprefix(" ")
        goes_on = words.endswith(" ") and words != "-- "
        if depth != open_depth:
            lines.append("\n" + "> " * depth)
        lines.append(words[:-1] if goes_on and drops_space else words)
        open_depth = depth if goes_on else None
    return "".join(lines).lstrip("\n")
