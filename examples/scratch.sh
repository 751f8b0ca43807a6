# shellcheck shell=sh
# Installs the built archive beside a scratch root, and removes both at the end.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"${ASSIST_PYTHON:-python3}" "$(dirname "$0")/../dist/assist.pyz" install "$scratch/bin" >/dev/null
unset ASSIST_PYTHON ASSIST_NOW ASSIST_UNATTENDED
export PATH="$scratch/bin:$PATH" ASSIST_HOME="$scratch/root"

show() {
    printf '\n$'
    for word; do
        case $word in *' '*) printf ' "%s"' "$word" ;; *) printf ' %s' "$word" ;; esac
    done
    echo
    "$@"
}
