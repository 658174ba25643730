# Needs only Python 3.11 or later and a C compiler. Everything is installed into VENV.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed
OLDEST := build/oldest
SANITIZED := build/sanitized
COMPILED_FROM := pyproject.toml CMakeLists.txt \
	$(wildcard $(addprefix cython_ext/marlow_kernels/,*.pxd *.pyx */*.pyx */*.c */*.h))

.PHONY: install demo test test-oldest lint check-wheel sanitize

install: $(INSTALLED)

demo: install
	$(BIN)/marlow demo

# A file stays on one worker, so that the models which its tests share are trained once.
test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# The tests, with each dependency at the lower bound that pyproject.toml gives it.
test-oldest:
	mkdir -p $(OLDEST)
	grep -oE '[a-z0-9.-]+>=[0-9.]+' pyproject.toml | sed 's/>=/==/' > $(OLDEST)/bounds.txt
	$(MAKE) test VENV=$(OLDEST) PIP_OPTIONS='--constraint $(OLDEST)/bounds.txt'

lint: $(VENV)/with-torch
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=plugins/example $(BIN)/lint-imports --no-cache

check-wheel: install
	scripts/check_wheel.sh $(BIN)/python

# The tests, or those in TESTS, on kernels with bounds checks, AddressSanitizer and UBSan.
# Needs Linux and GCC. A bounds check that fails without the GIL is only a warning to pytest.
sanitize: $(SANITIZED)/installed
	LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
	ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1 \
	$(SANITIZED)/bin/pytest --capture=sys -W error::pytest.PytestUnraisableExceptionWarning $(TESTS)

# An editable install: changes to Python take effect at once, and a changed kernel is recompiled.
$(INSTALLED): $(COMPILED_FROM)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]' $(PIP_OPTIONS)
	touch $@

# mypy needs PyTorch, and the tests of `pretrain` are skipped without it. It is large, so the demo
# does without.
$(VENV)/with-torch: $(INSTALLED)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check torch==2.13.0
	touch $@

$(SANITIZED)/installed: $(COMPILED_FROM)
	$(PYTHON) -m venv $(SANITIZED)
	$(SANITIZED)/bin/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]' \
		-Ccmake.define.MARLOW_SANITIZE=ON -Cinstall.strip=false
	touch $@
