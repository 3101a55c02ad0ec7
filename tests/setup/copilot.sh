# Installs the pinned GitHub Copilot CLI under .cache/, for the tests that ask what reached the model.
copilot_version=1.0.102
copilot_folder=$PWD/.cache/copilot-$copilot_version

if [ -z "${COPILOT_BIN:-}" ] && command -v npm >/dev/null; then
    # The package for this platform holds the program; @github/copilot only starts it.
    copilot_package=@github/copilot-$(node -p 'process.platform + "-" + process.arch')
    copilot_program=$copilot_folder/node_modules/$copilot_package/copilot
    if [ ! -x "$copilot_program" ]; then
        echo "Installing GitHub Copilot CLI $copilot_version in .cache/" >&2
        npm install --silent --ignore-scripts --no-audit --no-fund --no-package-lock \
            --cache "$PWD/.cache/npm" --prefix "$copilot_folder" \
            "$copilot_package@$copilot_version" >&2 || rm -rf "$copilot_folder"
    fi
    if [ -x "$copilot_program" ]; then COPILOT_BIN=$copilot_program; fi
fi

export COPILOT_BIN="${COPILOT_BIN:-}"
[ -n "$COPILOT_BIN" ] ||
    echo "GitHub Copilot CLI could not be installed (it needs npm), so its tests are skipped." >&2
