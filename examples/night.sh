#!/bin/sh
# A hard night, offline and in seconds, with a stand-in agent: a false "done", a usage limit, a hang and a question.
# `make night` runs it.
set -eu
examples=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=examples/scratch.sh
. "$examples/scratch.sh"

export HOME="$scratch"
cp "$examples/agent.sh" "$scratch"
mkdir "$scratch/app"
cd "$scratch/app"
cat >PLAN.md <<'END'
- [ ] Write the lexer
- [ ] Write the parser
  It must accept empty files.
- [ ] Document the format
- [ ] Publish it
END
cat >test.sh <<'END'
if grep -q BUG ./*.txt 2>/dev/null; then echo 'FAILED test_empty_file'; exit 1; fi
END
git init -q && git add . && git -c user.name=example -c user.email=example@example.invalid commit -qm 'Plan the parser'

show assist goal start parser --dir . --runner 'sh ~/agent.sh' --plan PLAN.md --check 'sh test.sh' \
    --objective 'Replace the config parser' --timeout 2s --every 2s 2>/dev/null
show assist goal run parser || true

printf '\nIn the morning:\n'
show assist goal answer parser 'Call it 2.0.' 2>/dev/null
show assist goal run parser
