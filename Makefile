PYTHON ?= python3
VENV ?= .venv
TOOLS := $(VENV)/.installed
PYTEST := $(VENV)/bin/python -m pytest
AGENT_CLIS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/assist-ci/agent-clis
WINDOWS_PYTHON ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/assist-ci/windows
CURRENT_GIT ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/assist-ci/git

.PHONY: build run night test test-slow test-git test-cron test-browser test-agents test-windows record-agents lint bench pictures clean

build:
	$(PYTHON) build.py

run: build
	ASSIST_PYTHON=$(PYTHON) sh examples/round.sh

night: build
	ASSIST_PYTHON=$(PYTHON) sh examples/night.sh

test: $(TOOLS)
	$(PYTEST) -q -n auto $(ARGS)

test-slow: $(TOOLS)
	$(PYTEST) -q -n auto -m "slow and not windows"

test-git: $(TOOLS)
	scripts/current-git.sh "$(CURRENT_GIT)"
	ASSIST_TEST_GIT="$(abspath $(CURRENT_GIT))/bin" $(PYTEST) -q -n auto -m "not exhaustive" \
		$(addprefix tests/goals/test_,branch.py erasing.py lanes.py undo.py) $(ARGS)

test-cron: $(TOOLS)
	$(PYTEST) -q -m cron

test-browser: $(TOOLS)
	$(PYTEST) -q -m browser

test-agents: $(TOOLS) build
	tests/support/lab/install.sh "$(AGENT_CLIS)"
	tests/support/lab/jail.sh "$(AGENT_CLIS)" $(VENV)/bin/python -m pytest -q -n 2 -m agents $(ARGS)

test-windows: $(TOOLS)
	scripts/windows-python.sh "$(WINDOWS_PYTHON)"
	scripts/with-wineserver.sh "$(WINDOWS_PYTHON)" $(PYTEST) -q -n auto -m windows tests/windows $(ARGS)

record-agents: ARGS = --record tests/agents/test_real_runs.py
record-agents: test-agents

lint: $(TOOLS)
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/mypy --platform win32 --follow-imports silent --cache-dir .mypy_cache/windows src/assist/system/windows
	PATH="$(abspath $(VENV))/bin:$$PATH" shellcheck --external-sources \
		.ci/run bin/assist bin/*.sh examples/*.sh scripts/*.sh src/assist/packaging/shim.sh tests/support/lab/*.sh

bench:
	$(PYTHON) bench/run.py $(ARGS)

pictures: $(TOOLS)
	$(VENV)/bin/python scripts/pictures.py

clean:
	rm -rf build dist src/*.egg-info

$(TOOLS): requirements-dev.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet -r requirements-dev.txt
	touch $@
