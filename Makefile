# Needs only Python 3.11 or later and a C compiler. Everything is installed into .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
COMPILED_FROM := pyproject.toml CMakeLists.txt \
	$(wildcard $(addprefix cython_ext/marlow_kernels/*.,pyx pxd c h))

.PHONY: install demo test lint check-wheel

install: $(INSTALLED)

demo: install
	$(BIN)/marlow demo

# A file stays on one worker, so that the models which its tests share are trained once.
test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

check-wheel: install
	scripts/check_wheel.sh $(BIN)/python

# An editable install: changes to Python take effect at once, and a changed kernel is recompiled.
$(INSTALLED): $(COMPILED_FROM)
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@
