# Each target sets up what it needs in .venv, from a fresh clone with only Python and make.

PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
STUBS = micropython-rp2-stubs~=1.29.0
QEMU_PROGRAMS = qemu-system-arm qemu-system-riscv32 arm-none-eabi-gcc riscv64-unknown-elf-gcc
QEMU_PACKAGES = qemu-system-arm qemu-system-misc gcc-arm-none-eabi libnewlib-arm-none-eabi \
	gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf debian-archive-keyring xz-utils

.PHONY: help demo test lint bench qemu qemu-packages

help:
	@echo "make demo    train, deploy to a virtual board, and watch it learn"
	@echo "make test    run the tests; ARGS go to pytest"
	@echo "make lint    check style and types"
	@echo "make bench   compare speed with the C libraries; ARGS go to the benchmark"
	@echo "make qemu    build the 32-bit boards that some tests use (Debian)"

demo: $(VENV)/installed
	$(BIN)/microdelta demo

test: $(VENV)/installed-dev
	$(BIN)/pytest -n auto $(ARGS)

lint: $(VENV)/installed-dev typings/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --config-file device/mypy.ini

bench: $(VENV)/installed-dev
	$(BIN)/python -m benchmarks.peers $(ARGS)

qemu: $(VENV)/installed
	@for program in $(QEMU_PROGRAMS); do command -v $$program > /dev/null || { \
		echo "$$program is missing. Install it with: sudo make qemu-packages"; exit 1; }; done
	$(MAKE) -j 4 -C tests/rigs/qemu FOLDER="$$($(BIN)/python -c \
		'from tests.support import qemu; print(qemu.firmware_folder())')"

qemu-packages:
	apt-get install -y --no-install-recommends $(QEMU_PACKAGES)

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(BIN)/python -m pip install -q -e ".[dev]"
	touch $@

# The MicroPython stubs replace the standard library's, so they stay out of the environment.
typings/installed: | $(VENV)/installed
	$(BIN)/python -m pip install -q --upgrade --target typings "$(STUBS)"
	touch $@
