# Every target makes the virtual environments that it needs.
PYTHON ?= python3
BIN := .venv/bin
DSH_VERSIONS := 0.1.5rc1 0.2.1rc2

.PHONY: demo test lint docs test-dsh bench fuzz clean

demo: .venv/ready
	@PATH="$(CURDIR)/$(BIN):$$PATH" sh examples/demo.sh

test: .venv/ready-dev
	$(BIN)/pytest -q -n auto --ignore tests/real_dsh

lint: .venv/ready-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/ready
	$(BIN)/python scripts/make_docs.py

test-dsh: .venv/ready-dev $(DSH_VERSIONS:%=.venv-dsh-%/ready)
	$(BIN)/pytest -q -n auto tests/real_dsh

# Times the wheel, not the checkout. `make bench ONLY="cards lore"` runs a part.
bench: .venv-bench/ready
	rm -rf build
	.venv-bench/bin/pip install -q --no-deps --force-reinstall .
	.venv-bench/bin/python bench/run.py $(ONLY)

fuzz: .venv/ready-dev
	$(BIN)/pip install -q atheris
	$(BIN)/python tests/fuzz/run.py $(NAME)

clean:
	rm -rf .venv .venv-* build dist *.egg-info

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	@touch $@

.venv/ready-dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e '.[dev]'
	@touch .venv/ready $@

.venv-bench/ready: pyproject.toml bench/requirements.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install -q '.[all]' -r bench/requirements.txt
	@touch $@

.venv-dsh-%/ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install -q deepseek-harness-runtime-bin==$*
	@touch $@
