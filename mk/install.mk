# `make install` and `make uninstall`, under $(DESTDIR)$(PREFIX). Neither starts or stops a service.

PREFIX ?= /usr/local
INSTALL ?= install
INSTALL_DATA = $(INSTALL) -D -m 644
INSTALL_ROOT = $(DESTDIR)$(PREFIX)
MANUAL := $(BUILD)/man/phasetrace.1
DOCUMENTS := $(wildcard *.md)
EXAMPLES := packaging/prometheus/alerts.yml packaging/kubernetes/daemonset.yaml

INSTALLED_PROGRAM = "$(INSTALL_ROOT)/bin/phasetrace"
INSTALLED_COMPLETION = "$(INSTALL_ROOT)/share/bash-completion/completions/phasetrace"
INSTALLED_UNIT = "$(INSTALL_ROOT)/lib/systemd/system/phasetrace.service"
INSTALLED_MANUAL = "$(INSTALL_ROOT)/share/man/man1"
INSTALLED_DOCS = "$(INSTALL_ROOT)/share/doc/phasetrace"

.PHONY: install uninstall
all: $(MANUAL)

# The commands' pages appear beside it.
$(MANUAL): $(BUILD)/phasetrace $(wildcard packaging/man/*)
	packaging/man/write-pages $< $(@D)

install: all
	$(INSTALL) -D $(BUILD)/phasetrace $(INSTALLED_PROGRAM)
	$(INSTALL_DATA) packaging/completion.bash $(INSTALLED_COMPLETION)
	sed 's|@PREFIX@|$(PREFIX)|' packaging/systemd/phasetrace.service.in | \
		$(INSTALL_DATA) /dev/stdin $(INSTALLED_UNIT)
	$(INSTALL_DATA) -t $(INSTALLED_MANUAL) $(dir $(MANUAL))*.1
	$(INSTALL_DATA) -t $(INSTALLED_DOCS) $(DOCUMENTS)
	$(INSTALL_DATA) -t $(INSTALLED_DOCS)/docs $(wildcard docs/*.*)
	$(INSTALL_DATA) -t $(INSTALLED_DOCS)/examples $(EXAMPLES)

uninstall:
	$(RM) $(INSTALLED_PROGRAM) $(INSTALLED_COMPLETION) $(INSTALLED_UNIT)
	$(RM) $(INSTALLED_MANUAL)/phasetrace.1 $(INSTALLED_MANUAL)/phasetrace-*.1
	$(RM) -r $(INSTALLED_DOCS)

# Builds what is committed, in a clone of its own, and runs the result outside both checkouts.
.PHONY: test-clone
test-clone: setup-build setup-test
	$(TEST_ENV) $(PYTHON) -m pytest tests/e2e/fresh_clone.py $(PYTEST_FLAGS)
