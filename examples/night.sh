#!/bin/sh
# One night of a goal, offline, with a stand-in agent. `make night` runs it.
set -eu
# shellcheck source=examples/scratch.sh
. "$(dirname "$0")/scratch.sh"

mkdir "$scratch/app"
cp "$(dirname "$0")/agent.sh" "$scratch/app"

# A timer would do this, with `assist tick`.
night() {
    while [ "$(assist goal status parser --columns state | cat)" = active ]; do
        show assist wake run parser
    done
}

show assist goal start parser --dir "$scratch/app" --runner 'sh agent.sh' --check 'test -e parser.txt' \
    --objective 'Ship the parser' --step 'Write the parser' --step 'Publish it'
night

printf '\nIn the morning:\n'
show assist status
show assist goal log parser

touch "$scratch/app/key.txt"
show assist goal start parser
night
show assist goal status parser
