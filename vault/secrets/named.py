"""Find a credential by its name: `password: X`, `--token X`, a table's Password column.

One search finds the names. What follows each is then read in a bounded number of steps.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from vault.secrets import values
from vault.secrets.vendors import Span

_PASSWORD_WORDS = (
    "password", "passwd", "passphrase", "pass phrase", "passcode",
    "passwort", "kennwort", "contraseña", "mot de passe", "senha", "wachtwoord", "пароль",
    "密码", "密碼", "パスワード", "비밀번호",
    "identified by", "requirepass", "sshpass", "pwd", "pass", "pw", "psk",
)  # fmt: skip
_KEY_WORDS = ("secret", "token", "credentials", "credential", "key", "auth")
_WORDS = _PASSWORD_WORDS + _KEY_WORDS
# A name may go on: `DB_PASSWORD_PROD`, `Password (admin)`, `Password for the router:`.
_QUALIFIER = (
    r"(?:(?:(?<=password)|(?<=key))s|\d{1,2}| / \w{1,12}"
    r"|[_.-](?:prod|production|dev|staging|test|live|old|new|admin|value|base|\d\d?))?"
    r"(?![a-z0-9])(?:[*`]{0,2} \([^()\n]{1,40}\)| (?:for|of) [^:=|\n]{1,40}(?=:[\s*]| is ))?"
)
_NAME = f"({'|'.join(_WORDS)}){_QUALIFIER}"

# These read the text just before a name that has other meanings too.
_SECRET_KEY = r"(?:api|access|secret|private|auth|signing|encryption|master|licen[cs]e)[_ .-]?$"
_OTHER_KEY = (
    r"(?:pub|public|publishable|site|host|ssh|gpg|pgp|recv|cache|primary|foreign|sort|partition"
    r"|row|object|s3|file|item|cite|citation|idempotency|websocket|resource|hot|mon|tur)[_ .-]?$"
)
_OTHER_PASS = (
    r"(?:[a-z] ?|(?:first|second|third|last|final|next|single|multi|one|two|\d|render|shadow"
    r"|compiler|low|high|band|forward|backward|proxy|fastcgi|uwsgi|grpc|test)[_-])$"
)
_NETRC = r"(?:machine \S+|default)\s+login \S+\s+password$"
_LOGIN = r"(?:user|login|admin|root|wi-?fi|db|smtp|ftp|mail|router|store|key)"

_CLOSE = r"""(?:\\?["'”’»]\]?|[*_`]{1,3}|</(?:b|strong|code|em)>){0,2}"""
_OPEN = r"(?:\*{1,2}(?=[^\n]{1,200}\*)|__|==|<(?:code|b|strong)>|<!\[CDATA\[)?"
_GAP = r"[ \t\xa0]{0,40}"
_SIGN = (
    rf"{_GAP}(?:: ?(?:str|string|String) ?=|::|:=|=>|\?=|[:=\uff1a])"
    rf"(?:\*\*|(?:[*_`]|__)(?= )|</(?:b|strong)>)?{_GAP}"
)
# What may stand between a name and its value, by how sure it makes us.
_SEPARATORS = (
    # The value is alone on a later line: under a label or a heading, in a fence or a YAML block.
    r"(?P<below>(?::[*_]{0,2})?(?: [|>]-?)?[ \t]{0,9}(?:\r?\n){1,2}(?: {0,20}```\w{0,10}\r?\n)?"
    r"[ \t]{0,20}(?:[-*>:] )?(?=\S{6,200}[ \t]{0,9}(?:\r?\n|$))(?!\S{1,200}:\s))",
    # A pair of fields, as in Kubernetes and XML, or an element's text.
    r"""(?P<field>,?\s{1,40}["']?(?i:value)["']? ?[:=] ?|</key>\s{0,40}<string>"""
    r"|</name>\s{0,40}<value>|</t[dh]>\s{0,40}<td>"
    r"""|(?: \w{1,30}="[^"\n]{0,50}"){0,3}>\s{0,40}(?=[^<>\n]{6,200}\s{0,40}</|<!))""",
    rf"(?P<sign>{_SIGN})",
    r"""(?P<loose>(?:,|\()[ ]?(?=["'])| (?:is|is now|[-\u2013—→]|->):? """
    r"| \\\r?\n[ \t]{0,40}|[ \t]{1,40})",
)
# A bare value ends before the next query parameter, closing punctuation or CJK prose.
# The class names what is allowed, since `re` takes long to compile the rest of Unicode.
BARE = (
    r"""(?:(?![&;,]\w{1,30}=|[\s"'`\\<>|\xa0»])[\x00-\u1fff]){6,4096}"""
    r"""(?<![.,;:)\]}*])"""
)
_VALUE = (
    rf"""{_OPEN}(?:\[(?=["']))?(?:"(?P<with_apostrophe>[^\s"'`\\]{{1,60}}'[^\s"`\\]{{1,60}})(?=")"""
    r"""|(?:\\?["'`“”\u2018„]{1,3}|«[ \xa0]?)"""
    r"""(?:(?P<phrase>[\w!#$&-]{1,30}(?: [\w!#$&-]{1,30}){2,11})(?=["'”’])"""
    r"""|(?P<quoted>[^\s"'`\\“”’»\xa0]{6,4096}))"""
    rf"|(?P<bare>{BARE}))"
)
_AFTER_NAME = f"{_CLOSE}(?:{'|'.join(_SEPARATORS)}){_VALUE}"
_HEADING = r'\W{0,2}\w[\w ()/-]{0,40}"?\s?'  # of a CSV column, unlike a line of code
_MOST_COLUMNS = 100

Row = list[tuple[int, int]]  # where each cell's text starts and ends


class Name(NamedTuple):
    """A word that names a credential."""

    word: str  # in lower case
    before: str  # the text that leads up to it on its line, in lower case
    is_upper: bool

    @property
    def is_password(self) -> bool:
        """Whether it names a password, and not a key or a token."""
        return self.word in _PASSWORD_WORDS


def named_credentials(text: str, lowered: str) -> Iterator[Span]:
    """Yield the credentials that have a name. `lowered` is the text in lower case, as long."""
    if not any(word in lowered for word in _WORDS):
        return
    read_to = table_end = 0
    for found in re.finditer(_NAME, lowered):
        name = _name(text, lowered, found)
        if name is None or found.start() < read_to:
            continue
        if found.start() >= table_end and (border := _cell_border(lowered, found, name)):
            start = text.rfind("\n", 0, found.start()) + 1
            rows = _rows(text, start, border)
            table_end = rows[-1][-1][1]
            yield from _in_table(text, lowered, rows, border)
        if after := re.compile(_AFTER_NAME, re.ASCII).match(text, found.end()):
            start, end = after.span(after.lastgroup or 0)
            if _is_credential(name, after):
                yield start, end, "password" if name.is_password else "secret-value"
            if end - start > values.SAMPLE:
                read_to = end  # or each name inside a huge value would read it again


def _name(text: str, lowered: str, found: re.Match[str]) -> Name | None:
    """Return the name that was found, unless the words before it give it another meaning."""
    start = found.start()
    word = found[1]
    before = lowered[max(start - 80, 0) : start].rpartition("\n")[2]
    if word == "key" and re.search(_OTHER_KEY, before[-15:]):
        return None
    if word in ("pass", "pw", "psk") and re.search(_OTHER_PASS, before[-12:]):
        is_of_login = re.search(rf"{_LOGIN}[_ -]?$|(?:user|login)\S* \S+ $", before)
        if not is_of_login:
            return None
    return Name(word, before, text[start : found.end(1)].isupper())


def _is_credential(name: Name, after: re.Match[str]) -> bool:
    """Whether the value matched `after` a name is a real credential."""
    value = after[after.lastgroup or 0]
    is_sure = bool(after["sign"] or after["field"])
    is_flag = bool(after["loose"] and re.search(r"(?<![\w-])--?(?:\w[\w-]*)?$", name.before))
    if after["below"] and not _is_label_of_next_line(name, after["below"]):
        return False
    if not name.is_password:
        return _is_key(name, value, is_sure or is_flag)
    if after["phrase"]:
        return (is_sure or is_flag) and values.is_passphrase(value, 3)
    if _can_only_be_password(name, after, is_flag):
        return values.is_literal_password(value)
    if name.word == "pass" and re.fullmatch(r"[a-z\d]+(?:[_-][a-z\d]+)+", value):
        return name.is_upper and values.is_password(value)  # else a test's or a round's name
    if is_sure or is_flag:
        return values.is_password(value) or values.is_passphrase(value, 4)
    goes_on = re.match(r" [a-z]", after.string[after.end() : after.end() + 2])
    if after["loose"] == " " and goes_on and re.fullmatch(r"[A-Z][A-Za-z]+\d\d?", value):
        return False  # a product in a sentence
    return values.is_evident_password(value)


def _is_label_of_next_line(name: Name, separator: str) -> bool:
    """Whether the name has a colon, is a heading, or is an item with the next line inside."""
    next_line = separator.rpartition("\n")[2]
    is_inside = _indent(next_line) > _indent(name.before)
    return ":" in separator or is_inside or name.before.startswith(("#", "**")) or not name.before


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _can_only_be_password(name: Name, after: re.Match[str], is_flag: bool) -> bool:
    """Whether the place rules out prose, so that letters alone count: code, env or netrc."""
    value = after[after.lastgroup or 0]
    if not name.word.startswith(("passw", "passphrase", "identified")):
        return False
    if after["sign"] == "=" and after["bare"] and (name.is_upper or name.before.endswith("--")):
        return len(value) >= 8
    lines_before = after.string[max(after.start() - 200, 0) : after.start()]
    if after["loose"] and re.search(_NETRC, lines_before):
        return len(value) >= 8 or not value.isalpha()
    is_quoted = after["quoted"] and after.string[after.end() : after.end() + 1] in "\"'”’“"
    is_set = after["sign"] or is_flag or (name.word, after["loose"]) == ("identified by", " ")
    is_remark = re.fullmatch(r"[A-Za-z-]+ed", value)  # "autogenerated"
    return bool(is_quoted and is_set and not is_remark) and len(value) >= 10 and value.isascii()


def _is_key(name: Name, value: str, is_sure: bool) -> bool:
    """Whether the value of a key or token is real. `is_sure` if it is plainly assigned."""
    is_vague = name.word in ("key", "auth") and not re.search(_SECRET_KEY, name.before[-12:])
    if re.fullmatch(r"0x[0-9a-fA-F]{40}", value):  # a coin's token has an address
        return False
    if is_sure and name.word == "secret" and values.is_evident_password(value):
        return True
    if is_sure and name.is_upper and name.before.endswith("_") and re.fullmatch(values.UUID, value):
        return values.is_random(value)
    if is_sure and not is_vague:
        return len(value) >= 12 and " " not in value and values.is_random(value)
    if not values.is_generated(value) or re.search(r"[^\w+/=.~-]|\.[a-z]{2,4}$", value):
        return False
    # Hexadecimal is as often a digest, so it needs a name that says whose key it is.
    says_whose = re.search(r"\w[_ -]$|[?&]$", name.before[-2:]) if is_sure else not is_vague
    return values.is_scrambled(value) or bool(says_whose)


def _cell_border(lowered: str, found: re.Match[str], name: Name) -> str:
    """Return the character between cells, if the name ends a cell of a table; else ""."""
    following = lowered[found.end() : found.end() + 100].lstrip('*_`":').lstrip(" ")[:1]
    if following in ("|", "\t"):
        return following
    if following in (",", ";"):
        return following if " " not in name.before[-12:] or following in name.before else ""
    if following in ("\r", "\n"):
        return next((border for border in "|\t,;" if border in name.before), "")
    return ""


def _rows(text: str, start: int, border: str) -> list[Row]:
    """Return the cells of the line at `start`, and of the lines below with that border."""
    quoted = "" if border == "|" else r'"[^"\n]{0,500}"|'
    cell = re.compile(rf"(?:{quoted}\\\||[^{border}\n]){{0,5000}}")
    rows: list[Row] = []
    while start <= len(text):
        end = text.find("\n", start)
        end = len(text) if end < 0 else end
        if rows and text.find(border, start, end) < 0:
            break
        row: Row = []
        while start <= end and (match := cell.match(text, start, end)):
            row.append(match.span())
            start = match.end() + 1
        has_left_edge = border == "|" and len(row) > 1 and not text[slice(*row[0])].strip("> \t")
        rows.append(row[1:] if has_left_edge else row)
    return rows


def _in_table(text: str, lowered: str, rows: list[Row], border: str) -> Iterator[Span]:
    """Yield the credentials that a column's heading, or a cell to their left, names."""
    columns = [_cell_name(text, lowered, cell) for cell in rows[0][:_MOST_COLUMNS]]
    if border == "|":
        has_heading = len(rows) > 1 and bool(re.fullmatch(r" *:?-+:? *", text[slice(*rows[1][0])]))
    else:
        is_wordy = all(re.fullmatch(_HEADING, text[start:end]) for start, end in rows[0])
        has_heading = is_wordy and len(rows) > 1 and len(rows[0]) == len(rows[1])
    for number, row in enumerate(rows):
        left = None
        left_at = 0
        for at, cell in enumerate(row):
            above = columns[at] if has_heading and number and at < len(columns) else None
            if above:
                yield from _in_cell(text, cell, above, is_sure=True)
            if left and (border in "|\t" or len(row) == 2):
                is_sure = border == "|" and (left_at, at) == (0, 1)
                yield from _in_cell(text, cell, left, is_sure)
            if name := _cell_name(text, lowered, cell):
                left, left_at = name, at
            elif left_at:
                left = None  # only a row's first cell names all the others


def _cell_name(text: str, lowered: str, cell: tuple[int, int]) -> Name | None:
    """Return the name of a credential that a short cell ends with, if it does."""
    start, end = cell
    end = start + len(lowered[start:end].rstrip('*_`": \r'))
    if len(lowered[start:end].split()) > 6:
        return None
    found = re.compile(f"{_NAME}$").search(lowered, start, end)
    return _name(text, lowered, found) if found else None


def _in_cell(text: str, cell: tuple[int, int], name: Name, is_sure: bool) -> Iterator[Span]:
    """Yield the credential that a cell holds alone, but for emphasis, quotes and a note."""
    pattern = r"""\s*[*`"'“\u2018]{0,3}([^\s`"'”’]{6,}?|(?<=[`"“])[\w -]{12,100}(?=[`"”]))"""
    pattern += r"""[*`"'”’]{0,3}(?: \([^()]{0,80}\))?\s*"""
    match = re.compile(pattern).fullmatch(text, *cell)
    if not match:
        return
    if not name.is_password:
        is_real = _is_key(name, match[1], is_sure)
    elif is_sure and name.word != "pass":  # a column of test results has that name too
        is_real = values.is_password(match[1]) or values.is_passphrase(match[1], 4)
    else:
        is_real = values.is_evident_password(match[1])
    if is_real:
        yield *match.span(1), "secret-value"
