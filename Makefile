# make demo [FILE=reviews.csv] [ARGS="--classes good,bad"]    a local Label Studio with a ready project
# make test                                                   lint, types, import layers and all tests

PYTHON ?= python3
BIN := .venv/bin
SYSTEM_PACKAGES := redis-server chromium

.PHONY: demo test lint system-packages

demo: .venv/installed-demo
	@exec $(BIN)/dpbd demo $(if $(FILE),"$(FILE)") $(ARGS)

test: system-packages lint
	$(BIN)/pytest $(ARGS)

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "dpbd needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed-demo: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing dpbd and Label Studio into .venv; the first time takes a few minutes."
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[demo]'
	@touch $@

.venv/installed-test: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[demo,snorkel,test]'
	@touch .venv/installed-demo $@

system-packages:
	@missing=$$(for name in $(SYSTEM_PACKAGES); do command -v $$name >/dev/null || echo $$name; done); \
	[ -z "$$missing" ] && exit 0; \
	[ "$$(id -u)" = 0 ] || as_root="sudo -n"; \
	$$as_root apt-get update -qq && \
	$$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $$missing || \
	{ echo "The tests need these programs. On Debian: sudo apt-get install" $$missing; exit 1; }
