# `make deb` writes $(DEB_DIR)/phasetrace_VERSION_ARCH.deb. It needs neither root nor a network.

DEB_DIR ?= $(BUILD)
DEB_TREE = $(abspath $(DEB_DIR))/deb-tree

.PHONY: deb
deb: all
	$(RM) -r "$(DEB_TREE)"
	$(MAKE) install PREFIX=/usr DESTDIR="$(DEB_TREE)/debian/phasetrace"
	packaging/debian/build-package "$(DEB_TREE)"
	mv "$(DEB_TREE)"/*.deb "$(DEB_DIR)"
	$(RM) -r "$(DEB_TREE)"
