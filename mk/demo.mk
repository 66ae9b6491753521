# `sudo make demo`: times and profiles pigz while it compresses the C compiler.

.PHONY: demo
demo: setup-build setup-demo
	$(MAKE) -s -j$$(nproc) all
	@$(GIVE_BUILD_BACK)
	cp $$(gcc -print-prog-name=cc1) $(BUILD)/demo.input
	$(BUILD)/phasetrace time --sample --top 10 deflate crc32 -- pigz --processes 4 --force $(BUILD)/demo.input
	@$(RM) $(BUILD)/demo.input.gz
