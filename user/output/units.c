#include "output/units.h"

#include <math.h>
#include <stdarg.h>

#include "util/clock.h"

/* From here on, three digits round up to 1000. */
constexpr double NEXT_UNIT_AT = 999.5;
constexpr int LARGEST_DECIMAL_REGISTER = 1 << 30;

static struct short_text PRINTF_LIKE(1) short_text(const char *format, ...)
{
	struct short_text result;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(result.text, sizeof(result.text), format, arguments);
	va_end(arguments);
	return result;
}

struct time_unit time_unit_for(double ns)
{
	static const struct time_unit units[] = {
		{ "ns", 1 },
		{ "us", NS_PER_US },
		{ "ms", NS_PER_MS },
		{ "s", NS_PER_S },
	};
	size_t i = 0;

	while (i + 1 < ARRAY_SIZE(units) && fabs(ns) >= NEXT_UNIT_AT * units[i].ns)
		i++;
	return units[i];
}

struct short_text duration_text(double ns)
{
	struct time_unit unit = time_unit_for(ns);
	double value = ns / unit.ns;
	int decimals = (fabs(value) < NEXT_UNIT_AT / 10) + (fabs(value) < NEXT_UNIT_AT / 100);

	return short_text("%.*f %s", unit.ns == 1 ? 0 : decimals, value, unit.name);
}

struct short_text offset_text(u64 ns)
{
	return short_text("%.3f s", (double)ns / NS_PER_S);
}

struct short_text count_text(u64 count)
{
	if (count < 1000)
		return short_text("%llu", count);
	return short_text("%s,%03llu", count_text(count / 1000).text, count % 1000);
}

struct short_text mean_count_text(double mean)
{
	double tenths = MIN(round(mean * 10), 10 * 0x1p63);

	return short_text("%s.%.0f", count_text(tenths / 10).text, fmod(tenths, 10));
}

struct short_text counted(u64 count, const char *noun)
{
	return short_text("%s %s%s", count_text(count).text, noun, count == 1 ? "" : "s");
}

struct short_text percent_text(double part, double whole)
{
	double percent = whole > 0 ? 100 * part / whole : 0;

	if (percent > 0 && percent < 0.05)
		return short_text("<0.1%%");
	if (percent >= 99.95 && percent < 100)
		return short_text(">99.9%%");
	return short_text("%.*f%%", percent < 100, percent);
}

struct short_text bar_text(double part, double whole)
{
	static const char *const blocks[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };
	const long steps = ARRAY_SIZE(blocks) - 1;
	long left = whole > 0 ? lround(MIN(part / whole, 1) * BAR_COLUMNS * steps) : 0;
	struct short_text bar = {};

	static_assert(BAR_COLUMNS * (sizeof("█") - 1) < sizeof(bar.text), "a bar must fit");
	left = MAX(left, part > 0);
	for (char *end = bar.text; left > 0; left -= steps)
		end = stpcpy(end, blocks[MIN(left, steps)]);
	return bar;
}

struct short_text register_text(u64 value)
{
	if ((s64)value > -LARGEST_DECIMAL_REGISTER && (s64)value < LARGEST_DECIMAL_REGISTER)
		return short_text("%lld", (s64)value);
	return short_text("%#llx", value);
}
