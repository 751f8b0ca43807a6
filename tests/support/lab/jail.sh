#!/bin/sh
# jail.sh CLIS PYTHON ARG...: runs PYTHON in the project's folder with only loopback, an empty environment, and the
# machine's homes and agent settings hidden. Whatever it leaves running ends with it. Needs root.
# CLIS is the folder that install.sh filled.
set -eu

if [ "$1" != --inside ]; then
    work=$(mktemp -d /tmp/assist-lab.XXXXXX)
    trap 'rm -rf --one-file-system "$work"' EXIT
    trap 'exit 130' HUP INT TERM
    chmod 755 "$work"
    clis=$(realpath "$1") python=$(realpath --no-symlinks "$2") node=$(realpath "$(command -v node)")
    shift 2
    env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin LANG=C.UTF-8 PYTHONDONTWRITEBYTECODE=1 \
        unshare --net --mount --pid --fork --kill-child --mount-proc \
        sh "$0" --inside "$work" "$HOME" "$clis" "$node" "$python" "$@"
    exit
fi

work=$2 home=$3 clis=$4 node=$5 python=$6
shift 6
project=$(realpath "$(dirname "$0")/../../..")

ip link set lo up
[ "$(ip -o link show up | wc -l)" = 1 ]

# Any of these may lie in a home, so each is put aside before the homes are hidden.
venv=$("$python" -c 'import sys; print(sys.prefix)')
base=$("$python" -c 'import sys; print(sys.base_prefix)')
mkdir "$work/home" "$work/project" "$work/venv" "$work/base" "$work/home/clis" "$work/home/bin"
touch "$work/home/bin/node"
mount --bind "$project" "$work/project"
mount --bind -o ro "$venv" "$work/venv"
mount --bind -o ro "$base" "$work/base"
mount --bind -o ro "$clis" "$work/home/clis"
mount --bind -o ro "$node" "$work/home/bin/node"

for folder in "$home" /home /run /etc/claude-code /etc/codex /etc/gemini-cli /etc/opencode /etc/github-copilot; do
    if [ -d "$folder" ]; then mount -t tmpfs none "$folder"; fi
done
mount --rbind "$work/home" /home # not a temporary folder, all of which Codex lets its sandbox write

bring_back() {
    if [ ! -e "$2" ]; then mkdir -p "$2" && mount --bind "$work/$1" "$2"; fi
}
bring_back project "$project"
bring_back venv "$venv"
bring_back base "$base"

cd "$project"
# Not exec: this shell is process 1, and must collect the orphans.
ASSIST_LAB=/home "$python" "$@"
