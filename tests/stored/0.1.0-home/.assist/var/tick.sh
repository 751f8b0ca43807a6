#!/bin/sh
# Written by `assist schedule install`.
backend=cron
every=1m
export ASSIST_HOME=/srv/example/.assist HOME=/srv/example USER=example PATH=/srv/example/stubs:/srv/example/bin:/usr/bin:/bin TZ=UTC
set -- /usr/bin/python3 -I -S /srv/example/bin/assist.pyz tick

error=$("$@" 2>&1 >/dev/null)
code=$?
[ $code != 0 ] || error=

# A lasting error is told once, or cron would mail it at every tick.
told=$ASSIST_HOME/var/tick.error
if [ -t 2 ] || [ "$error" != "$(command -p cat "$told" 2>/dev/null)" ]; then
    [ -z "$error" ] || printf '%s\n' "$error" >&2
    umask 077
    printf '%s' "$error" >"$told"
fi
exit $code
