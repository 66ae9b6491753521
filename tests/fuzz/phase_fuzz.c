/* Any bytes as a phase file, and as a pattern and a symbol to match with it. */
#include <sys/mman.h>

#include "probe/resolve/near_matches.h"
#include "probe/syntax/name_pattern.h"
#include "probe/syntax/phase_spec.h"

static void read_as_file(const u8 *bytes, size_t size)
{
	scoped_fd fd = memfd_create("phases", 0);
	scoped_free char *path = xasprintf("/proc/self/fd/%d", fd);
	struct phase_specs specs = {};
	struct error err;

	if (write(fd, bytes, size) != (ssize_t)size)
		abort();
	if (phase_specs_read(&specs, path, &err))
		phase_specs_set_cycle(&specs, "cycle", &err);
	phase_specs_free(&specs);
}

static void match(const char *text, const char *symbol)
{
	struct name_pattern *pattern = name_pattern_new(text);
	struct near_matches near = near_matches_for(text);

	if (name_pattern_matches(pattern, symbol, false))
		free(name_pattern_title(pattern, symbol, false));
	near_matches_offer_symbol(&near, symbol, true);
	free(near_matches_question(&near));
	near_matches_free(&near);
	name_pattern_free(pattern);
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	scoped_free char *text = xmemdup(bytes, size, size + 1);
	char *symbol = text;
	const char *pattern = strsep(&symbol, "\n");

	read_as_file(bytes, size);
	match(pattern, symbol ?: pattern);
	return 0;
}
