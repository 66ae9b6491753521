# Installs the Debian packages of one list in packaging/debian-packages/, if any is missing.

setup-%:
	@packaging/install-packages packaging/debian-packages/$*

# So that a plain `make` still works after one under sudo.
GIVE_BUILD_BACK = $(if $(SUDO_UID),chown -R $(SUDO_UID):$(SUDO_GID) $(BUILD),true)
