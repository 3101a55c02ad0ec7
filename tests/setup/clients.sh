# Installs the pinned agent clients under .cache/, for the tests that ask what reached the model.
# Each client's path is exported in its variable. Set one yourself to test another build.

# Run the function named $1 with: a variable, an npm package, its program, and options for npm.
for_each_client() {
    platform=$(node -p 'process.platform + "-" + process.arch')
    "$1" CLAUDE_BIN "@anthropic-ai/claude-code-$platform@2.1.358" "@anthropic-ai/*/claude"
    "$1" CODEX_BIN "@openai/codex@0.177.3" "@openai/codex-*/vendor/*/bin/codex"
    "$1" COPILOT_BIN "@github/copilot-$platform@1.0.102" "@github/*/copilot"
    "$1" GEMINI_BIN "@google/gemini-cli@0.72.0" ".bin/gemini" --omit=optional
    "$1" OPENCODE_BIN "opencode-$platform@1.19.5" "opencode-*/bin/opencode"
}

# Print the path of a client's program, if there is one.
client_program() {
    printenv "$1" | grep . && return
    for program in "$PWD/.cache/clients/$2/node_modules"/$3; do
        if [ -x "$program" ]; then echo "$program" && return; fi
    done
}

# Start to install a client that is missing. The caller waits.
install_client() {
    [ -z "$(client_program "$@")" ] || return 0
    folder=$PWD/.cache/clients/$2
    echo "Installing $2 in .cache/" >&2
    # shellcheck disable=SC2086
    npm install --silent --ignore-scripts --no-audit --no-fund --no-package-lock ${4:-} \
        --cache "$PWD/.cache/npm" --prefix "$folder" "$2" >&2 || rm -rf "$folder" &
}

export_client() {
    program=$(client_program "$@")
    export "$1=$program"
    [ -n "$program" ] || echo "$2 could not be installed, so its tests are skipped." >&2
}

if command -v npm >/dev/null && node -e 'process.exit(+(parseInt(process.versions.node) < 20))'; then
    for_each_client install_client
    wait
    for_each_client export_client
else
    echo "The agents' clients need Node 20 and npm, so their tests are skipped." >&2
fi
