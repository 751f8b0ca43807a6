#!/bin/sh
# Written by assist, from packaging/shim.sh. It stands alone, so that it can be copied by itself.
name=patrol
python=/usr/bin/python3

self=$0
while :; do
    case $self in */*) here=${self%/*} ;; *) here=. ;; esac
    [ -L "$self" ] || break
    self=$(readlink -- "$self")
    case $self in /*) ;; *) self=$here/$self ;; esac
done

if [ -f "$here/assist.pyz" ]; then
    code=$here/assist.pyz
elif [ -f "$here/../src/assist/__init__.py" ]; then
    code=$here/../src
else
    printf 'assist: there is no assist.pyz beside %s; copy it there\n' "$self" >&2
    exit 1
fi

case $python in /*) [ -x "$python" ] || python=python3 ;; esac
exec "${ASSIST_PYTHON:-$python}" -I -S -c \
    'import sys; sys.path.append(sys.argv.pop(1)); from assist.cli.main import shim; shim()' \
    "$code" "$here" "$name" "$@"
