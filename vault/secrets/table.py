"""The credentials that have a form or a place of their own, the specific before the general.

A pattern is compiled only when one of its keywords is in the text. To keep scanning linear,
a repeat must be bounded, or end its pattern, or be unable to start again inside its own run.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from vault.secrets import values
from vault.secrets.named import BARE
from vault.secrets.vendors import START

_IS = r"""(?:\\?["']\]?|\*\*|`)?[ \t]{0,20}(?::=|=>|[:=])(?:\*\*)?[ \t]{0,20}"""

_GAP = r"""(?:[\s>"',#]|\\[nr]|(?<!\d)\d{1,5}[\t→]){0,40}"""
_KEY_LINE = r"[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_KEY_END = rf"(?:{_GAP}[A-Za-z0-9+/=]{{1,15}}+){{0,2}}{_GAP}-----END{_KEY_LINE}"
_KEY_BLOCK = (
    rf"-----BEGIN{_KEY_LINE}(?:{_GAP}[A-Z][\w-]{{2,20}}: [^\n\\]{{1,80}}+){{0,4}}"
    rf"(?:(?:{_GAP}[A-Za-z0-9+/=]{{16,}}+)+(?:{_KEY_END})?|\r?\n[A-Za-z0-9+/=]{_KEY_END})"
)


class Kind(NamedTuple):
    """One form of credential, and how to find it."""

    name: str
    keywords: tuple[str, ...]  # lower case; every match contains one
    pattern: str  # the last group that matched is the credential
    is_real: Callable[[str], bool]

    def find(self, text: str) -> Iterator[tuple[int, int]]:
        """Yield the start and end of each real credential of this kind."""
        for match in re.finditer(self.pattern, text, re.ASCII):
            group = match.lastindex or 0
            if self.is_real(match[group]):
                yield match.span(group)


def _token(name: str, keywords: str, pattern: str) -> Kind:
    """Return the kind for a pattern that starts a word."""
    return Kind(name, tuple(keywords.split()), f"{START}(?:{pattern})", values.is_token)


KINDS = (
    Kind("private-key", ("private key",), _KEY_BLOCK, values.is_key_block),
    # These two have no mark between the prefix and the tail.
    _token("google-key", "aiza", r"(?<![+/])AIza[\w-]{30,45}(?![\w+/-])"),
    _token("aws-key-id", "akia asia", r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])"),
    Kind(
        "webhook",
        ("hook", "/trigger", "/bot", "/key/"),
        r"(?i:(?<![a-z-])(?:web)?hooks?(?:\.[\w-]{1,30}){2,4}"
        r"|\.[a-z]{2,10}(?::\d{2,5})?(?:/[\w-]{1,30}){0,4}?"
        r"/(?:[a-z_-]{0,12}hook(?:s|b2)?|triggers?|bot|key))"
        r"/(?:[a-z]{1,15}/){0,3}([\w/@-]{20,})",
        values.is_webhook_path,
    ),
    _token("webhook", "hook/", rf"(?<=\w/)(?:web)?hook/({values.UUID})"),
    _token("jwt", "eyj", r"(?<![_-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}"),
    _token(
        "service-account-key-id", "private_key_id", rf"""private_key_id{_IS}\\?["']?(\w{{32,}})"""
    ),
    _token(
        "azure-key",
        "accountkey= sharedaccesskey= &sig=",
        r"(?:(?:Account|SharedAccess)Key=|(?<=&)sig=(?=[\w%]{40}))([A-Za-z0-9+/%]{20,}=*)",
    ),
    Kind(
        "bearer-token",
        ("bearer",),
        r"(?i:bearer)[ \t]{1,8}([\w.~+/-]{16,}(?<!\.)=*)",
        values.is_random,
    ),
    Kind("basic-login", ("basic ",), r"(?i:basic) ([A-Za-z0-9+/]{8,}=*)", values.is_basic_login),
    Kind(
        "authorization",
        ("authorization", "digest "),
        rf"""(?i:authorization){_IS}["']?(?:\w{{3,10}} )?([\w.~+/-]{{16,}}(?<!\.)=*)"""
        r"""|Digest [^\n]{0,300}?response=\\?"?([0-9a-f]{32,})""",
        values.is_random,
    ),
    Kind(
        "url-password",
        ("@",),
        r"""://[^\s:/@"'<>]{0,100}:(?!\d{1,5}[?#,)\]|])([^\s/"'`<>]{3,256})@[\w\[]""",
        values.is_literal,
    ),
    Kind(
        "url-password",
        ("curl ",),
        rf"""curl [^\n]{{0,300}}?(?<= )(?:-u ?|--user[ =])["']?[\w.@-]{{1,100}}:({BARE})""",
        values.is_password,
    ),
    Kind("url-password", ("@",), r"://([\w-]{20,256})@[\w\[]", values.is_generated),
    # The programs whose flag for a password is one letter.
    Kind(
        "password",
        ("mysql", "mariadb", "sshpass", " login ", "mongo", "redis-cli", "sqlcmd"),
        r"(?:(?:mysql|mariadb)[^\n]{0,200}? -p|(?:sshpass|mongo|\w login)[^\n]{0,200}? -p ?"
        rf"""|redis-cli[^\n]{{0,200}}? -a |sqlcmd[^\n]{{0,200}}? -P ?)["']?(?!\d+:\d)({BARE})""",
        values.is_password,
    ),
    Kind(
        "authorization",
        ("cookie:",),
        r"(?i:cookie:[^\n]{0,300}?(?:session|sessid|sid)(?:_?id)?)=([\w.%+/-]{20,}=*)",
        values.is_generated,
    ),
)
