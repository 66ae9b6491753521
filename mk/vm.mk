# `make test-vm` runs the tests marked `vm` under Debian's kernels, in QEMU. Add -j2 for both at
# once. `make verify-6.1` only loads every BPF program there.

KERNEL_DIR ?= /var/cache/phasetrace
KERNELS := 6.1 6.12
KERNEL_PACKAGE_6.1 := linux-image-cloud-amd64
KERNEL_PACKAGE_6.12 := linux-image-6.12-cloud-amd64
# One guest has the upstream kernel's default restrictions, and the other keeps Debian's.
BOOT_OPTIONS_6.1 := sysctl.kernel.perf_event_paranoid=2 sysctl.kernel.yama.ptrace_scope=1
BPF_LOAD_TEST := $(BUILD)/tests/unit/bpf_load_test
# Only the files that have such tests, since importing the others is slow in a guest.
VM_PYTEST = $(PYTHON) -m pytest -m vm $(shell grep -l 'mark\.vm' tests/e2e/test_*.py)
VM_PROGRAMS := $(BUILD)/vm-programs
IN_GUEST = $(TEST_ENV) PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 VM_BOOT_OPTIONS="$(BOOT_OPTIONS_$*)" \
	tests/vm/run $(KERNEL_DIR)/linux-$*

.PHONY: test-vm $(KERNELS:%=test-vm-%) $(KERNELS:%=verify-%)
test-vm: $(KERNELS:%=test-vm-%)

$(KERNELS:%=test-vm-%): test-vm-%: $(KERNEL_DIR)/linux-%/vmlinuz $(BPF_LOAD_TEST) $(VM_PROGRAMS)
	$(IN_GUEST) sh -c '$(BPF_LOAD_TEST) && exec "$$@"' sh $(VM_PYTEST) $(PYTEST_FLAGS)

$(KERNELS:%=verify-%): verify-%: $(KERNEL_DIR)/linux-%/vmlinuz $(BPF_LOAD_TEST)
	$(IN_GUEST) $(BPF_LOAD_TEST)

# A guest cannot write to the build tree, so a run on the host compiles the tests, and what
# they trace. Whether they pass there is for `make test` to say.
$(VM_PROGRAMS): $(wildcard tests/e2e/*.py tests/programs/*) | all
	-$(TEST_ENV) PYTHONDONTWRITEBYTECODE= $(VM_PYTEST) >$@.log
	touch $@

$(KERNEL_DIR)/linux-%/vmlinuz:
	tests/vm/fetch-kernel $(KERNEL_PACKAGE_$*) $(@D)
