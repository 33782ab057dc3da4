PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test install lint bench campaign

demo: .venv/.demo
	$(BIN)/pitwatch demo

test: .venv/.dev
	$(BIN)/pytest -n 2 --dist worksteal

install: .venv/.dev

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev
	cd bench && PITWATCH=$(CURDIR)/$(BIN)/pitwatch ../$(BIN)/python compare.py

campaign: .venv/.dev
	$(BIN)/python -m campaign

# One stamp for each extra, so that the demo does not wait for torch.
.venv/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable '.[$*]'
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv
