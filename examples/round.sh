#!/bin/sh
# A real round in a scratch root, with an event, a passing check and a failing one. `make run` runs it.
set -eu
# shellcheck source=examples/scratch.sh
. "$(dirname "$0")/scratch.sh"

mkdir -p "$ASSIST_HOME/state/wp"
touch "$ASSIST_HOME/state/wp/parser.lock"
{
    tasks.sh add 'Update the changelog' --on wp-merged:parser
    tasks.sh add 'Review the release notes' --at 'tomorrow 9:00'
    tasks.sh add 'The root is writable' --kind check --every 1h --command 'test -w . && echo yes'
    tasks.sh add 'A backup exists' --kind check --cron '0 3 * * *' --at 2020-01-01 --command 'ls backup.tar'
} >/dev/null 2>&1

show due.sh run --all --columns verdict,id,next_run,title

printf '\nThe first task waits for a lock file to go. Now it does.\n'
rm "$ASSIST_HOME/state/wp/parser.lock"

code=0
show patrol.sh || code=$?
printf '\npatrol.sh exited %s: a check failed.\n' "$code"
[ "$code" = 19 ]

show assist status
