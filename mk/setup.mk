# Installs the Debian packages of one list in packaging/debian-packages/, if any is missing.

setup-%:
	@packaging/install-packages packaging/debian-packages/$*
