"""Tell a URL from a path, and strip it of what must not be written down."""

import re
from urllib.parse import unquote_plus

from vault.secrets import mask

_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]*://"
_TRACKING = (
    "utm_.*|mc_[ce]id|pk_.*|mtm_.*|_hs.*|hsa_.*|_ga|_gl|vero_.*|oly_.*|mkt_tok|igshid|igsh|ref_src"
    "|(?:fb|g|d|ms|tw|tt|y)clid|[gw]braid|srsltid"
)
_CREDENTIALS = (
    "x-amz-.*|x-goog-.*|.*(?:token|secret|password|passwd|signature|credentials?|api[-_]?key)"
    "|key|sig|auth|authorization|pwd|pass|jwt|sid|session|session[-_]?id|phpsessid|jsessionid"
    "|awsaccesskeyid|access[-_]?key"
)
_DROPPED = re.compile(f"{_TRACKING}|{_CREDENTIALS}", re.IGNORECASE)


def is_url(given: str) -> bool:
    """Return whether an input is a URL, of any scheme."""
    return re.match(_SCHEME, given) is not None


def storable(url: str) -> str:
    """Return a URL without its user, password, fragment, and tracking or credential parameters."""
    without_user = re.sub(f"^({_SCHEME})[^/]*@", r"\1", url)
    without_fragment = without_user.partition("#")[0]
    address, _, query = without_fragment.partition("?")
    address = re.sub(r";jsessionid=[^/]*", "", address, flags=re.IGNORECASE)
    kept = "&".join(
        pair
        for pair in query.split("&")
        if pair and not _DROPPED.fullmatch(unquote_plus(pair.partition("=")[0]))
    )
    return mask(f"{address}?{kept}" if kept else address)
