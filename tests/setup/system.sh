# pdftotext is the independent extractor that quotes are measured against, tesseract reads scans,
# Chromium visits the reader, ripgrep searches a wiki, and Claude Code's sandbox needs bubblewrap
# and socat. Only CI installs them. Elsewhere, their tests skip and say so.
if [ -n "${CI:-}" ] && command -v apt-get >/dev/null; then
    packages=
    command -v pdftotext >/dev/null || packages="$packages poppler-utils poppler-data"
    command -v tesseract >/dev/null || packages="$packages tesseract-ocr tesseract-ocr-eng"
    command -v chromium >/dev/null || packages="$packages chromium fonts-dejavu-core"
    command -v npm >/dev/null || packages="$packages npm"
    command -v rg >/dev/null || packages="$packages ripgrep"
    command -v bwrap >/dev/null || packages="$packages bubblewrap"
    command -v socat >/dev/null || packages="$packages socat"
    if [ -n "$packages" ]; then
        [ "$(id -u)" = 0 ] && as_root= || as_root=sudo
        $as_root apt-get update -qq
        # shellcheck disable=SC2086
        $as_root apt-get install -y -qq --no-install-recommends $packages >/dev/null
    fi
fi
