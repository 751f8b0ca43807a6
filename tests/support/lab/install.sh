#!/bin/sh
# install.sh FOLDER: fetches each pinned CLI that is not there yet. No package's script is run.
set -eu
folder=${1:?give a folder}
umask 022 # the tests run the CLIs as another user

while read -r name package version; do
    if ! grep -qs "\"version\": \"$version\"" "$folder/$name/node_modules/$package/package.json" ||
        [ ! -f "$folder/$name/package-lock.json" ]; then
        mkdir -p "$folder/$name"
        npm install --prefix "$folder/$name" --cache "$folder/.cache" --ignore-scripts --no-audit --no-fund \
            --loglevel=error "$package@$version" </dev/null
    fi
done <<PINS
claude @anthropic-ai/claude-code 2.1.358
codex @openai/codex 0.177.4
gemini @google/gemini-cli 0.72.0
copilot @github/copilot 1.0.102
opencode opencode-ai 1.19.5
PINS
