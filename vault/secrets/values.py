"""Tell a real credential from the placeholder, word or code that stands in the same place."""

import binascii
import re

_PLACEHOLDER = (
    r"REDACTED|(?i:x{8}|(?<![a-z0-9])(?:x{3,}|your|here|placeholder)(?![a-z0-9]))|\*{3}|\.{3}"
)
_STAND_IN = (
    r"(?i)^(?:(?:my|the|a|some|new|old|user|db|test|your)[_-]?)?"
    r"(?:pass(?:word|wd|phrase)?|pwd?|secret|token|(?:api[_-]?)?key)$"
    r"|example|change[_-]?(?:me|it|this)|dummy|^your|^replace"
    r"|^(?:postgres|guest|root|admin|user|test|bar|required|optional|x-oauth-basic)$"
)
_CODE = (
    r"^[<{\[(/~\\]|^\.\.?/|^\$(?:[{(]|[A-Z_0-9]+$|[a-z_:]+\w?$|env:)|^%[\w(]+(?:%|\)s)$|^\w+://"
    r"|^[A-Za-z_][\w.]*[(\[](?:[\w.,:=/-]*|.*[)\]].*)$|\{\w*\}|\$\{|^\d{4}-\d\d-\d\d"
    r"|^v?\d{1,4}(?:\.\d{1,4}){1,3}(?:[-+.]?[a-z]+\.?\d*)?$"  # a version
    r"|^[!#&*][a-z_/-]+$|^!Ref$"  # a tag, or YAML's anchor
    r"|^(?:[a-z_]+\.)+\w*(?i:passw)\w*$|^[A-Z_]+_PASSWORD\w*$"  # a variable
)
_WORD = r"(?:[A-Z]?[a-z]{1,15}(?:[A-Z][a-z]{2,15}){0,5}|[A-Z]{1,15})?\d{0,4}[a-z]?"
_LIKE_A_WORD = (
    r"[A-Z][a-z]{2,}|(?<![A-Z0-9])[a-z]{3,}|[a-z]{4,}|(?<![A-Za-z0-9])[A-Z]{3,}(?![A-Za-z0-9])"
)
# What a note says of a password in its place: where it is kept, its algorithm, its length or age.
_TERM = (
    r"(?i)(?<![a-z0-9])(?:1password\d?|keepass\w{0,8}|yubikey\d?|auth0|oauth2?|[2m]fa|fido2|u2f"
    r"|saml2|icloud"
    r"|(?:sha|aes|rsa|md|utf|base|wpa|pbkdf|pkcs|argon|bcrypt|scrypt|chacha|blake|ed|x|[hre]s|rfc"
    r"|iso|nist|varchar|u?int)[#-]?\d{1,5}(?:id|[bdis])?"
    r"|\d{1,4}[+ -]?(?:char(?:acter)?|digit|letter|word|bit|byte|day|week|month|year)s?)"
    r"(?![a-z0-9])"
)
_SMALL_WORDS = (
    r"(?i)\b(?:an?|the|is|are|be|in|on|at|of|to|for|by|as|or|and|not?|with|from|see|ask|use|same"
    r"|must|enter|never|always|per|least|pass\w*|secrets?)\b"
)
# Public keys and addresses: SSH, DER, DID, age, Nostr, Bitcoin, Ethereum, a publishable API key.
_PUBLIC = (
    r"AAAA(?:[BC]3Nz|E2Vj)|MII.{0,8}ANBg|MFkw|z6Mk|age1|npub1|bc1[qp]|[xyz]pub"
    r"|0x[0-9a-fA-F]{40}$|pk[_.]"
)
UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
# Enough to judge any value by, and it keeps the judging of a huge one cheap.
SAMPLE = 120


def is_token(value: str) -> bool:
    """Whether it is no evident placeholder or slug, which is enough where a key is expected."""
    sample = value[:SAMPLE]
    return not re.search(_PLACEHOLDER, sample) and not _is_words(sample)


def is_random(value: str) -> bool:
    """Whether it could have come from a key generator."""
    has_digit_or_length = re.search(r"\d|[A-Za-z]{24}", value[:SAMPLE]) or is_scrambled(value)
    return bool(has_digit_or_length) and is_literal(value) and is_token(value)


def is_scrambled(value: str) -> bool:
    """Whether it has letters of both cases that do not spell words, as an identifier's do."""
    sample = value[:SAMPLE]
    if not re.search(r"[a-z]\d*[A-Z]|[A-Z]\d*[a-z]", sample):
        return False
    words = re.findall(_LIKE_A_WORD, sample)
    spelled = sum(len(word) for word in words if _is_pronounceable(word))
    letters = sum(map(str.isalpha, sample))
    return spelled < letters * 0.62 and not _is_words(sample)


def is_generated(value: str) -> bool:
    """Whether it is a long random string, and not of a form that is public."""
    sample = value[:SAMPLE]
    longest = max(re.split(r"[^A-Za-z0-9]", sample), key=len)
    if len(longest) < 8 or len(sample) < 20 or not is_literal(sample):
        return False
    if re.match(_PUBLIC, sample) or re.search(UUID, sample):
        return False
    if list(sample) == sorted(set(sample)):  # an alphabet, like the table in most JPEG pictures
        return False
    if is_scrambled(sample):
        return True
    is_one_case = longest.islower() or longest.isupper()
    has_digits_throughout = len(re.findall(r"[A-Za-z]\d", longest)) >= 3
    is_no_word = len(longest) >= 32 and not longest.isdecimal()
    return len(longest) >= 20 and is_one_case and (has_digits_throughout or is_no_word)


def is_password(value: str) -> bool:
    """Whether it mixes letters with digits or symbols, as a word or a variable does not."""
    sample = value[:SAMPLE]
    if len(sample) < 6 or " " in sample:
        return False
    if re.fullmatch(r"[a-z]{15,}", sample):  # longer than a word
        return "passw" not in sample and is_literal(sample)
    if sample.isdecimal():
        return sample not in "01234567890" and len(set(sample)) > 2
    symbols = r"[\d!#$%^&+]|[a-z][A-Z]{2}[a-z]|\w[@*?]\w+$"
    is_mixed = re.search(symbols, sample) or (len(sample) >= 10 and is_scrambled(sample))
    if not is_mixed or not re.search(r"[A-Za-z]", sample):
        return False
    is_code_or_word = re.fullmatch(r"[a-z_]+\d?[._][a-z_.]+|[a-z]+!", sample)
    return not is_code_or_word and is_literal(sample) and not _is_remark(sample)


def is_evident_password(value: str) -> bool:
    """Whether it is a password even in a sentence, where a date or a file could stand."""
    sample = value[:SAMPLE]
    if len(sample) < 8 or not re.search(r"[A-Za-z]", sample) or not re.search(r"\d", sample):
        return False
    is_compound = re.search(r"[-_./:]", sample) and _is_words(sample)
    is_address = re.search(r"^[\w.-]+=[^=]|\.[a-z]{2,4}(?:$|[/:#])|\]\(|^#|^[0-9a-f]+$", sample)
    return not is_compound and not is_address and is_password(sample)


def is_passphrase(value: str, fewest_words: int) -> bool:
    """Whether it is a row of words that, unlike a remark or a form's label, makes no sentence."""
    sample = value[:SAMPLE]
    words = re.split(r"[ -]", sample)
    is_plain = all(re.fullmatch(r"[A-Za-z0-9!#$&]+", word) for word in words)
    if is_plain and " " in sample and re.search(r"[A-Za-z]\d[a-z]", sample):  # l3tters as digits
        return not re.search(_TERM, sample)
    is_label = sample[:1].isupper() and not re.search(r"\d", sample)
    if len(words) < fewest_words or len(sample) < 12 or not is_plain or is_label:
        return False
    return is_literal(sample) and not re.search(_SMALL_WORDS, sample) and not _is_remark(sample)


def is_literal(value: str) -> bool:
    """Whether it is neither a stand-in, nor code, a path or a reference to a variable."""
    sample = value[:SAMPLE]
    if re.search("[\x02-\x07\x0e-\x1a]", sample):  # compressed bytes, which spell `pw=` by chance
        return False
    return not any(re.search(pattern, sample) for pattern in (_PLACEHOLDER, _STAND_IN, _CODE))


def is_literal_password(value: str) -> bool:
    """Whether it stands where only a password can, so letters alone count too."""
    return is_literal(value) and not _is_remark(value[:SAMPLE])


def is_basic_login(value: str) -> bool:
    """Whether it is `user:password` in base64, which no word of prose is."""
    try:
        login = binascii.a2b_base64(value + "==").decode()
    except ValueError:
        return False
    _, colon, rest = login.rstrip("\n").partition(":")
    return bool(colon) and len(login) > 5 and rest.isprintable() and is_literal(rest)


def is_key_block(value: str) -> bool:
    """Whether a private key is real, and not blanked out."""
    return not re.search(r"REDACTED|(?i:x{16})", value)


def is_webhook_path(path: str) -> bool:
    """Whether a part is random and no commit: repositories are named after hooks too."""
    parts = path[:400].split("/")
    return any(is_generated(part) and not re.fullmatch(r"(?i)[0-9a-f]{40}", part) for part in parts)


def _is_remark(value: str) -> bool:
    """Whether it reads like `rotated-2024`, or joins plain words to a term such as `1Password`."""
    starts_as_remark = re.match(r"(?i)(?:see|ask|min|max|tbd|todo|q[1-4]|[a-z]{4,}ed)-", value)
    if starts_as_remark and _is_words(value):
        return True
    rest, terms = re.subn(_TERM, "", value)
    if not terms:
        return False
    return bool(re.fullmatch(r"(?:[A-Za-z]{0,20}[-_/+:>(). ])*[A-Za-z]*[!=]*", rest))


def _is_words(value: str) -> bool:
    """Whether it is words joined by punctuation, as a slug or an identifier is."""
    return all(re.fullmatch(_WORD, piece) for piece in re.split(r"[-_./:]", value))


def _is_pronounceable(word: str) -> bool:
    is_odd = re.search(r"[^aeiouy]{5}|^[^aeiouy]+$|q(?!u|l)|[jz][^aeiouy]|[^aeiouy]x", word.lower())
    return not is_odd
