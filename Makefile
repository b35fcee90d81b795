# The Python of .python-version, where it is installed: every library has a build for it.
PYTHON ?= $(if $(shell command -v python$(shell cat .python-version)),python$(shell cat .python-version),python3)
VENV ?= .venv
BIN := $(VENV)/bin
USE_WORKERS := tests/engine/test_racing.py tests/engine/test_mishaps.py tests/commands/test_predict.py
USE_EXTRAS := tests/commands/test_export.py tests/engine/test_same_answers.py tests/registry/test_battery.py

# Without compiled modules, every command would take three times as long to start.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-extras lint reference docs clean

demo: $(VENV)/.core
	$(BIN)/mlexp compare data/penguins.csv --target sex

test: $(VENV)/.all
	$(BIN)/pytest -n auto -m "not slow"

# Every registry entry, the manual's examples, and runs whose workers die or hang. Then some again, with
# workers that are started afresh, as on macOS and Windows.
test-slow: $(VENV)/.all
	$(BIN)/pytest -n auto -m slow
	$(BIN)/pytest -n auto --fresh-workers $(USE_WORKERS)

# The large extras: real, small networks, XGBoost, CatBoost and MLflow. They get an environment of their own,
# so that `make test` runs without them.
test-extras:
	$(MAKE) VENV=build/venv-extras build/venv-extras/.extras
	build/venv-extras/bin/pytest tests/networks
	build/venv-extras/bin/pytest $(USE_EXTRAS) -k "xgboost or catboost or mlflow"

lint: $(VENV)/.all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The files under docs/ that are made from the schema and the registries.
reference: $(VENV)/.core
	$(BIN)/mlexp list schema > docs/config.schema.json
	$(BIN)/python docs/build_reference.py

# The manual as a site. Its search box needs the site to be served, and not opened as a file.
docs: $(VENV)/.docs
	$(BIN)/zensical build --clean --strict
	@echo "To read it: $(BIN)/python -m http.server --bind 127.0.0.1 --directory build/site"

clean:
	rm -rf $(VENV) build .cache .mypy_cache .pytest_cache .ruff_cache .hypothesis

# Another PYTHON gets a new environment, so that `make test PYTHON=python3.15` tests what it says.
VERSION := $(shell $(PYTHON) -c 'import sys; print(*sys.version_info[:2], sep=".")')
$(BIN)/python$(VERSION):
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 14) or sys.exit("mlexp needs Python 3.14 or newer. Try: make PYTHON=python3.14")'
	$(PYTHON) -m venv --clear $(VENV)

# Compiling all that the tests install takes longer than compiling what they import.
$(VENV)/.core: WHAT := --compile --editable .
$(VENV)/.all: WHAT := --no-compile --editable '.[dev,cluster,embeddings,statistics]'
$(VENV)/.extras: WHAT := --no-compile --editable '.[boosting,deep,embeddings,mlflow]' hypothesis pytest
$(VENV)/.docs: WHAT := --no-compile --editable '.[docs]'
$(VENV)/.core $(VENV)/.all $(VENV)/.extras $(VENV)/.docs: pyproject.toml | $(BIN)/python$(VERSION)
	@echo "Installing into $(VENV). This takes a minute or two, once."
	$(BIN)/python -m pip install --quiet --disable-pip-version-check $(WHAT)
	@touch $@ $(VENV)/.core
