#include "util/clock.h"

bool duration_parse(const char *text, u64 *ns, struct error *err)
{
	static const struct {
		const char *name;
		u64 ns;
	} units[] = {
		{ "ns", 1 },
		{ "us", NS_PER_US },
		{ "µs", NS_PER_US },
		{ "ms", NS_PER_MS },
		{ "s", NS_PER_S },
		{ "", NS_PER_S },
		{ "m", 60 * NS_PER_S },
		{ "h", 3600 * NS_PER_S },
	};
	char *unit;
	double number = strtod(text, &unit);

	for (size_t i = 0; unit != text && i < ARRAY_SIZE(units); i++) {
		double scaled = number * units[i].ns;

		if (text_equal(unit + strspn(unit, " "), units[i].name) && scaled >= 0 &&
		    scaled < 0x1p62) {
			*ns = (u64)(scaled + 0.5);
			return true;
		}
	}
	error_set(err, 0, "'%s' is not a duration", text);
	return error_advise(err, "write it like 250us, 5ms, 10s or 2m");
}
