"""Find a vendor's key by its shape: a short prefix or an id, then a long random tail."""

import re
from collections.abc import Iterator

from vault.secrets import values

Span = tuple[int, int, str]  # start, end, kind

# A key needs no row here to be found. A row names the finding, and waives the test of randomness.
NAMES = {
    "anthropic-key": "sk-ant-",
    "openai-key": "sk-proj- sk-",
    "github-token": "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
    "gitlab-token": "glpat- gldt- glrt- glptt- glcbt- gloas-",
    "google-key": "GOCSPX- ya29.",
    "slack-token": "xoxa- xoxb- xoxe- xoxo- xoxp- xoxr- xoxs- xapp-",
    "vercel-token": "vercel_ vcp_ vck_",
    "npm-token": "npm_",
    "pypi-token": "pypi-",
    "stripe-key": "sk_live_ sk_test_ rk_live_ rk_test_ whsec_",
    "supabase-key": "sbp_ sb_secret_",
    "hugging-face-token": "hf_",
    "sendgrid-key": "SG.",
    "age-key": "AGE-SECRET-KEY-",
}
_KIND_OF = {prefix: kind for kind, prefixes in NAMES.items() for prefix in prefixes.split()}
_ALSO_IN_NAMES = ("sk-", "npm_", "pypi-", "hf_", "SG.")  # of packages and variables

# Not inside a word, though an escape such as \n or %3D may come just before.
START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
# Some keys go on after a dot: with a second random part, or with a checksum.
_MORE = r"(?:\.[\w-]{20,}|\.\w\w\.\w{9})?"
_KEY = (
    r"(?:(?<![\w\\%-])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=\W[_-])|(?<=\W__)|(?<=/bot))(?:"
    r"(?P<prefix>(?:(?:[a-z][a-z0-9]{0,9}|[A-Z][A-Z0-9]{0,9}|[A-Z][a-z]{1,9}(?=_))[_.-])"
    r"(?:(?:[a-z]{1,10}\d{0,2}|[A-Z]{1,10}|\d)[_.-]){0,3}|[a-z]{0,3}api(?=\w{32})|SK(?=\w{32}))"
    r"|(?P<id>\d{5,20}[:|_-]|[A-Za-z0-9]{14,32}(?:\.[\w-]{6})?[.:])"
    rf")(?P<tail>[\w-]{{20,}}{_MORE})"
)
# A word of a prefix that says "key", as in `lin_api_`, `shpat_`, `xkeysib-` or `acme_live_`.
_SAYS_KEY = r"(?i)key|secret|tok(?:en)?\b|api\b|pat\b|\b[^a]?sk\b|\b(?:live|auth|access)\b"
# One that says "checksum", "public" or "the id of a record".
_SAYS_NO_KEY = (
    r"(?i)\b(?:sha\d*|md5|blake\w*|hash|\w*sum|digest|etag|nonce|sig|commit|rev|git|build|cache"
    r"|pk|pub\w*|ssh|ed25519|addr|tx\w{0,2}|\w{0,2}id|msg|req|resp|call|\w*toolu|\w*cmpl|run|job"
    r"|task|trace|span|session|thread|batch|event|evt|user|org|order|item|node|file|doc|page|note"
    r"|img|image|video|tmp|temp|backup|data|log|lore|rs)\b"
)
# A label that says so: base64 can start like a prefix by chance.
_LABEL_OF_NO_KEY = (
    r"(?i)(?:sha-?\d+|md5|h1|hash|sum|digest|etag|integrity|(?<![a-z])id|verification"
    r"|fingerprint|pub(?:lic)?[ _-]?key)\W{1,4}[_-]{0,2}$"
)
_ABBREVIATION = (
    r"(?!(?:main|wip|fix|tag|app|test|blob|model|chunk|asset)[_-]$)"
    r"(?:\w{2,5}_|\w{2,9}_\w{2,4}_|[a-z]{2,4}-|[A-Z]{2,5}-)"
)
_DIGEST_LENGTHS = (32, 40, 56, 64, 96, 128)
_SHORTEST_TAIL = 16
_TAIL_AS_DASHES = bytes(
    ord("-") if chr(byte).isalnum() or chr(byte) in "_-" else ord(" ") for byte in range(256)
)


def known_keys(text: str) -> Iterator[Span]:
    """Yield the keys whose prefix is in `NAMES`."""
    for start, word in _long_words(text):
        if not any(prefix in word for prefix in _KIND_OF):
            continue
        prefixes = "|".join(map(re.escape, _KIND_OF))
        pattern = rf"{START}({prefixes})([\w-]{{{_SHORTEST_TAIL},}}{_MORE})"
        for match in re.finditer(pattern, word, re.ASCII):
            is_long = re.match(r"[A-Za-z0-9]{20}", match[2]) or values.is_generated(match[2])
            if values.is_token(match[0]) and (is_long or match[1] not in _ALSO_IN_NAMES):
                yield start + match.start(), start + match.end(), _KIND_OF[match[1]]


def other_keys(text: str) -> Iterator[Span]:
    """Yield the keys of any vendor, by their shape alone."""
    for start, word in _long_words(text):
        for match in re.finditer(_KEY, word, re.ASCII):
            at = start + match.start()
            before = text[max(at - 200, 0) : at]
            if values.is_generated(match["tail"]) and _is_key(match, before):
                yield at, start + match.end(), "vendor-key"


def _long_words(text: str) -> Iterator[tuple[int, str]]:
    """Yield each word long enough for a key's tail, with its offset, using no slow pattern."""
    data = text.encode("ascii", "replace")  # one byte for each character
    runs = data.translate(_TAIL_AS_DASHES)
    data = data.translate(bytes.maketrans(b"\t\n\r", b"   ")) + b" "
    end = 0
    while (found := runs.find(b"-" * _SHORTEST_TAIL, end)) >= 0:
        start, end = data.rfind(b" ", 0, found) + 1, data.find(b" ", found)
        yield max(start - 1, 0), text[max(start - 1, 0) : end]


def _is_key(match: re.Match[str], before: str) -> bool:
    """Tell a key from the checksum, id or file name that also has a random tail."""
    if re.search(_LABEL_OF_NO_KEY, before[-20:]):
        return False
    tail, following = match["tail"], match.string[match.end() : match.end() + 2]
    is_scrambled = values.is_scrambled(tail)
    is_in_path = bool(re.search(r"/[^\s/]*$", before))
    if match["id"]:
        if match["id"][:-1].isdigit():
            is_joined = match["id"][-1] in "_-"  # as the parts of a file's name are
            return is_scrambled and len(tail) >= 30 and not (is_joined and is_in_path)
        return values.is_scrambled(match["id"]) and len(tail) >= 27 and not is_in_path
    prefix = match["prefix"]
    said = prefix.replace("_", " ")
    if re.search(_SAYS_NO_KEY, said):
        return bool(re.search(r"(?<!pk)(?<!pub) (?:live|secret|sk) ", said))
    if re.search(_SAYS_KEY, said) and not re.fullmatch(r"api-[0-9a-f]{40}", match[0]):
        return True
    if is_scrambled:
        # In a link, a document's random id can start like a prefix by chance.
        could_be_id = is_in_path and not (prefix.islower() and tail.isalnum())
        return len(tail) >= 28 and len(prefix) > 2 and not could_be_id
    # A tail of one case is most often a digest, unless the prefix is a vendor's abbreviation.
    is_slug = is_in_path and prefix.count("_") < 2 and not before.endswith("=")
    is_file = is_slug or re.match(r"\.\w|\]\]", following)
    is_odd_hex = re.fullmatch(r"[0-9a-f]+", tail) and len(tail) not in _DIGEST_LENGTHS
    is_abbreviation = re.fullmatch(_ABBREVIATION, prefix)
    is_commit = prefix.endswith("-") and re.fullmatch(r"g?[0-9a-f]{40}", tail)
    if len(tail) < 32 or is_file or is_commit or prefix.endswith("."):
        return False
    return bool(is_abbreviation or is_odd_hex)
