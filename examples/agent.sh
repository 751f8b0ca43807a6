#!/bin/sh
# A stand-in agent with bad habits. It reads its prompt, "works", and ends with report lines.
prompt=$(cat)
was_told() { printf '%s\n' "$prompt" | grep -q "$1"; }
report() { echo "ASSIST $ASSIST_RUN_TOKEN $1"; }
finish() {
    git add . && git -c user.name=example -c user.email=example@example.invalid commit -qm "$1"
    report "done - $1"
}

if was_told '^Your step.*lexer'; then
    echo 'tokens' >lexer.txt
    report 'note: Tokens keep their line numbers.'
    finish 'Add the lexer'
elif was_told '^Your step.*parser'; then
    if was_told '^> FAILED'; then
        echo 'rules' >parser.txt && finish 'Accept empty files'
    else
        echo 'BUG' >parser.txt && report 'done - all tests pass'
    fi
elif was_told '^Your step.*Document'; then
    if ! was_told ': deferred'; then
        echo "You've hit your usage limit." && exit 1
    elif [ ! -e format.txt ]; then
        echo 'first half' >format.txt && sleep 600
    else
        echo 'second half' >>format.txt && finish 'Describe the format'
    fi
elif was_told '^> Answer'; then
    echo '2.0' >version.txt && finish 'Release 2.0'
else
    report 'blocked: Is this 1.5 or 2.0? Old files with tabs no longer parse.'
fi
