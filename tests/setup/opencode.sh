# Installs the pinned OpenCode under .cache/, for the tests that ask what reached the model.
opencode_version=1.19.5
opencode_folder=$PWD/.cache/opencode-$opencode_version

if [ -z "${OPENCODE_BIN:-}" ] && command -v npm >/dev/null; then
    # The package for this platform holds the program; opencode-ai only links to it.
    opencode_package=opencode-$(node -p 'process.platform + "-" + process.arch')
    opencode_program=$opencode_folder/node_modules/$opencode_package/bin/opencode
    if [ ! -x "$opencode_program" ]; then
        echo "Installing OpenCode $opencode_version in .cache/" >&2
        npm install --silent --ignore-scripts --no-audit --no-fund --no-package-lock \
            --cache "$PWD/.cache/npm" --prefix "$opencode_folder" \
            "$opencode_package@$opencode_version" >&2 || rm -rf "$opencode_folder"
    fi
    if [ -x "$opencode_program" ]; then OPENCODE_BIN=$opencode_program; fi
fi

export OPENCODE_BIN="${OPENCODE_BIN:-}"
[ -n "$OPENCODE_BIN" ] ||
    echo "OpenCode could not be installed (it needs npm), so its tests are skipped." >&2
