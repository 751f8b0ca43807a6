#!/bin/sh
# A stand-in agent: it reads its prompt, "works", and ends with report lines.
prompt=$(cat)
report() { echo "ASSIST $ASSIST_RUN_TOKEN $1"; }

case $(printf '%s\n' "$prompt" | grep '^Your step') in
*'Write the parser'*)
    if [ -e grammar.txt ]; then
        echo 'Wrote parser.txt.' && touch parser.txt && report 'done'
    else
        echo 'There is no grammar yet.' && report 'before: Draft the grammar'
    fi
    ;;
*'Draft the grammar'*) echo 'Wrote grammar.txt.' && touch grammar.txt && report 'done' ;;
*'Publish'*)
    if [ -e key.txt ]; then
        echo 'Published.' && report 'done'
    else
        report 'blocked: Put the signing key in key.txt.'
    fi
    ;;
esac
