"""`assist completion`: a script for each shell, which calls back on every Tab.

The answer has a line `WORD<tab>DESCRIPTION` for each candidate. The one line `DIR` or `FILE` leaves paths to the shell.
No script evaluates or expands what it reads, since titles are users' text.
"""

from __future__ import annotations

from argparse import REMAINDER, Namespace

from assist.cli import output
from assist.cli.candidates import candidates
from assist.cli.commands import Commands, choice, option
from assist.home import Home

commands = Commands()

_BASH = r"""_assist() {
    local rest=${COMP_LINE:0:COMP_POINT} piece words=() word about described=()
    # Bash cuts words at = and : too. Put them together again, up to the cursor.
    for piece in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
        [[ $rest != [[:space:]]* && ${#words[@]} != 0 ]] || words+=("")
        rest=${rest#"${rest%%[![:space:]]*}"}
        words[${#words[@]}-1]+=${rest:0:${#piece}}
        rest=${rest:${#piece}}
    done
    local kept=${words[${#words[@]}-1]%"$2"}
    COMPREPLY=()
    while IFS=$'\t' read -r word about; do
        case $word,$about in
        DIR,) compopt -o dirnames 2>/dev/null ;;
        FILE,) compopt -o default 2>/dev/null ;;
        *)
            COMPREPLY+=("${word#"$kept"}")
            described+=("${word#"$kept"}${about:+  ($about)}")
            ;;
        esac
    done < <(assist completion bash -- "${words[@]:1}" 2>/dev/null </dev/null)
    # Bash has no descriptions. They can pass as part of the words only when those are listed, and not inserted.
    case ${COMP_TYPE-} in 33 | 63 | 64) ((${#COMPREPLY[@]} < 2)) || COMPREPLY=("${described[@]}") ;; esac
}
complete -F _assist assist"""

_ZSH = r"""#compdef assist
_assist() {
    local line about
    local -a found described layout
    for line in ${(f)"$(assist completion zsh -- "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null </dev/null)"}; do
        case $line in
        DIR) compset -P '--*='; _files -/; return ;;
        FILE) compset -P '--*='; _files; return ;;
        esac
        about=${line#*$'\t'}
        found+=("${line%%$'\t'*}")
        described+=("${found[-1]}${about:+  -- $about}")
        [[ -z $about ]] || layout=(-l)
    done
    compadd $layout -V assist -d described -a found
}
if [[ ${funcstack[1]-} == _assist ]]; then
    _assist "$@"
else
    (( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i; }
    compdef _assist assist
fi"""

_FISH = r"""function __assist_complete
    set -l words (commandline -opc)
    set -e words[1]
    set -l word (commandline -ct)
    command -q assist; or functions -q assist; or return
    set -l found (assist completion fish -- $words "$word" 2>/dev/null </dev/null)
    switch "$found"
        case DIR
            __fish_complete_directories "$word"
        case FILE
            __fish_complete_path "$word"
        case '*'
            string join \n -- $found
    end
end
complete -c assist -e
complete -c assist -f -k -a '(__assist_complete)'"""

_SCRIPTS = {"bash": _BASH, "zsh": _ZSH, "fish": _FISH}


@commands.add(
    "completion",
    "Print the script that has Tab complete commands, options, goals and ids",
    option("shell", "SHELL", "bash, zsh or fish", offers=_SCRIPTS),
    option("typed", "SHELL [-- WORD...]", "", nargs=REMAINDER),
    examples="bash >> ~/.bashrc\nzsh >> ~/.zshrc\nfish > ~/.config/fish/completions/assist.fish",
    root=False,
    acts_as="tasks list",
)
def completion(home: Home, args: Namespace) -> None:
    script = _SCRIPTS[choice("SHELL", args.shell, list(_SCRIPTS))]
    output.lines(candidates(args.typed) if args.typed else [script])
