# `make test` runs the JVM tests on Debian's JDK 17. `make test-jdks` runs them on the other
# supported releases, which it installs from conda-forge if JDK_DIR lacks them.

JDK_DIR ?= /var/cache/phasetrace
JDK_VERSIONS ?= 8 11 21 25
JDK_HOMES = $(JDK_VERSIONS:%=$(JDK_DIR)/jdk-%)

.PHONY: test-jdks
test-jdks: all $(JDK_HOMES:=/bin/java)
	PHASETRACE_JDKS="$(JDK_HOMES)" $(E2E) -m jdks $(PYTEST_FLAGS)

$(JDK_DIR)/jdk-%/bin/java:
	@command -v micromamba >/dev/null || { \
		echo "JDK $* is not in $(JDK_DIR)/jdk-$*: unpack one there, set JDK_DIR," \
			"or put micromamba on the PATH to have it installed" >&2; exit 1; }
	micromamba create --yes --quiet --prefix $(JDK_DIR)/jdk-$* --override-channels \
		--channel conda-forge openjdk=$*
