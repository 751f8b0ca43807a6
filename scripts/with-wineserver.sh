#!/bin/sh
# with-wineserver.sh DIR COMMAND...: runs a command while the server of the Wine in DIR stays up, and then stops it.
# With the server up, a Windows program starts in half a second instead of seven.
set -eu
ASSIST_TEST_WINE=$(cd "$1" && pwd)
export ASSIST_TEST_WINE
shift

# One at a time, so that the server that is stopped is the one that was started here.
exec 9>"$ASSIST_TEST_WINE/in-use"
flock 9
"$ASSIST_TEST_WINE/wineserver" --wait
HOME=$ASSIST_TEST_WINE/home TZ=UTC LC_ALL=C.UTF-8 "$ASSIST_TEST_WINE/wineserver" --persistent 9>&-
trap '"$ASSIST_TEST_WINE/wineserver" --kill' EXIT
trap 'exit 130' INT TERM
# The first program starts Wine's services, which would keep a test's pipes open.
HOME=$ASSIST_TEST_WINE/home TZ=UTC LC_ALL=C.UTF-8 "$ASSIST_TEST_WINE/wine" cmd /c exit </dev/null >/dev/null 2>&1 9>&-
"$@" 9>&-
