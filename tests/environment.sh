# Sourced from the repository's root: puts the test tools on PATH, installing them when needed.
export LORE_CACHE="$PWD/.cache/lore" UV_CACHE_DIR="$PWD/.cache/uv" PIP_CACHE_DIR="$PWD/.cache/pip"
unset PYTHONDONTWRITEBYTECODE # or each of the tests' processes would compile its libraries again
venv=$PWD/.cache/venv

# The system's own Python, if it will do. The wikis that the tests make run on the same one.
if [ -z "${LORE_PYTHON:-}" ] && /usr/bin/python3 -c 'import ensurepip, tomllib' 2>/dev/null; then
    export LORE_PYTHON=/usr/bin/python3
fi
identify='import os, sys; print(os.path.realpath(sys.executable), sys.version)'
python=$("${LORE_PYTHON:-python3}" -c "$identify" 2>/dev/null) || python=unknown
if [ "$(cat .cache/python 2>/dev/null)" != "$python" ]; then
    rm -rf "$venv" "$LORE_CACHE" # another Python made them
    mkdir -p .cache
    echo "$python" >.cache/python
fi

pins="$PWD $(cat requirements/*.txt | git hash-object --stdin)"

if [ ! -x "$venv/bin/python" ] || [ "$(cat "$venv/pins" 2>/dev/null)" != "$pins" ]; then
    echo "Installing the test tools in .cache/venv" >&2
    ./lore --python -m venv --clear "$venv" # the launcher knows how to find a suitable Python
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check -c requirements/dev.txt uv
    cat requirements/*.txt | "$venv/bin/uv" pip install --quiet --python "$venv/bin/python" -r - ||
        cat requirements/*.txt | "$venv/bin/python" -m pip install --quiet -r /dev/stdin
    echo "$pins" >"$venv/pins"
fi
export PATH="$venv/bin:$PATH"
