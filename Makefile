# `make` builds build/phasetrace and installs nothing. The other goals are in mk/.

BUILD ?= build
CLANG ?= clang-22
BPFTOOL ?= $(firstword $(shell command -v bpftool) /usr/sbin/bpftool)
CFLAGS ?= -O2 -g

WARNINGS := -Wall -Wextra -Wshadow -Wno-unused-parameter -Wno-missing-field-initializers \
	$(if $(WERROR),-Werror)
USER_FLAGS := -std=gnu23 -D_GNU_SOURCE -pthread -Iuser -Iinclude -isystem $(BUILD) $(WARNINGS)
BPF_FLAGS := -std=gnu23 -target bpf -mcpu=v3 -O2 -g -D__TARGET_ARCH_x86 -Iinclude -Ivmlinux \
	$(WARNINGS)
LIBS := -lbpf -ldw -lelf -llzma -lz -lZydis -liberty -lm -lmicrohttpd

SOURCES := $(wildcard user/*/*.c user/*/*/*.c)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
BPF_SOURCES := $(wildcard bpf/*.bpf.c)
BPF_OBJECTS := $(BPF_SOURCES:%.c=$(BUILD)/%.o)
SKELETON := $(BUILD)/phasetrace.skel.h
# Everything but main(), for the tests and benchmarks to link.
LIBRARY := $(BUILD)/libphasetrace.a

.PHONY: all clean
.DELETE_ON_ERROR:
all: $(BUILD)/phasetrace

$(BUILD)/bpf/%.o: bpf/%.c | check-compilers
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/phasetrace.bpf.o: $(BPF_OBJECTS)
	$(BPFTOOL) gen object $@ $^

$(SKELETON): $(BUILD)/phasetrace.bpf.o
	$(BPFTOOL) gen skeleton $< name phasetrace_bpf > $@

$(BUILD)/user/%.o: user/%.c | $(SKELETON)
	@mkdir -p $(@D)
	$(CC) $(USER_FLAGS) $(CPPFLAGS) $(CFLAGS) -MD -MP -c $< -o $@

$(LIBRARY): $(filter-out %/cli/main.o,$(OBJECTS))
	$(RM) $@
	$(AR) qcs $@ $^

$(BUILD)/phasetrace: $(BUILD)/user/cli/main.o $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -Wl,--build-id $^ $(LIBS) -o $@

clean:
	$(RM) -r $(BUILD)

include $(wildcard mk/*.mk)
-include $(OBJECTS:.o=.d) $(BPF_OBJECTS:.o=.d)
