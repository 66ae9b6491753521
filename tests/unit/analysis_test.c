/* The building blocks of analysis and text, against plain ways of getting the same answers. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include "analysis/intervals.h"
#include "analysis/noise.h"
#include "analysis/outline.h"
#include "output/units.h"

#include <cmocka.h>

#define SEEDS 50

static void intervals_cover_what_a_bitmap_does(void **unused)
{
	enum {
		SPAN_NS = 5000,
		LONGEST_NS = 30,
		END_NS = 4000
	};

	for (int seed = 0; seed < SEEDS; seed++) {
		bool busy[SPAN_NS + LONGEST_NS] = {};
		struct intervals intervals = {};
		u64 expected = 0;

		srand48(seed);
		for (int i = 0; i < seed * 10; i++) {
			u64 start = lrand48() % SPAN_NS, length = lrand48() % LONGEST_NS;

			memset(busy + start, true, length);
			intervals_add(&intervals,
				      (struct interval){ start, start + length, length });
		}
		for (int ns = 0; ns < END_NS; ns++)
			expected += busy[ns];
		assert_int_equal(intervals_covered_ns(&intervals, END_NS), expected);
		intervals_free(&intervals);
	}
}

static void a_million_intervals_take_bounded_memory(void **unused)
{
	const u64 count = 1000000;
	struct intervals intervals = {};

	for (u64 i = 0; i < count; i++)
		intervals_add(&intervals, (struct interval){ 10 * i, 10 * i + 3, 3 });
	assert_in_range(intervals.list.capacity, 0, count / 3);
	assert_int_equal(intervals_covered_ns(&intervals, 10 * count), 3 * count);
	intervals_free(&intervals);
}

struct item {
	struct outline outline;
	u32 label, parent_label, key;
};

static int by_key(const void *a, const void *b, void *context)
{
	return COMPARE(((const struct item *)a)->key, ((const struct item *)b)->key);
}

static void outlines_are_depth_first_and_sorted(void **unused)
{
	enum {
		COUNT = 200,
		KEYS = 4
	};

	for (int seed = 0; seed < SEEDS; seed++) {
		struct item items[COUNT];
		const struct item *path[COUNT + 1] = {}; /* The latest at each depth. */

		srand48(seed);
		for (u32 i = 0; i < COUNT; i++) {
			u32 parent = lrand48() % (i + 1);

			items[i] = (struct item){ { parent }, i + 1, parent, lrand48() % KEYS };
		}
		outline_sort(items, COUNT, sizeof(*items), by_key, nullptr);
		for (const struct item *item = items; item < items + COUNT; item++) {
			u32 depth = item->outline.depth;
			const struct item *parent = depth ? path[depth - 1] : nullptr;
			const struct item *sibling = path[depth];

			assert_int_equal(item->parent_label, parent ? parent->label : 0);
			assert_int_equal(item->outline.parent, parent ? parent - items + 1 : 0);
			if (sibling)
				assert_true((by_key(sibling, item, nullptr)
						     ?: COMPARE(sibling->label, item->label)) < 0);
			path[depth] = item;
			path[depth + 1] = nullptr;
		}
	}
}

/* With equal variances and counts, there are 2 * (count - 1) degrees of freedom. */
static void margins_follow_students_table(void **unused)
{
	static const struct {
		u64 count;
		double t;
	} table[] = { { 2, 9.925 }, { 5, 3.355 }, { 6, 3.169 }, { 16, 2.750 }, { 61, 2.617 } };

	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		assert_true(
			fabs(welch_margin(0.5, table[i].count, 0.5, table[i].count) / table[i].t -
			     1) < 0.01);
	assert_true(isnan(welch_margin(1, 1, 1, 100)));
}

static void figures_round_without_misleading(void **unused)
{
	assert_string_equal(duration_text(999).text, "999 ns");
	assert_string_equal(duration_text(999600).text, "1.00 ms");
	assert_string_equal(duration_text(9996000).text, "10.0 ms");
	assert_string_equal(duration_text(7200e9).text, "7200 s");
	assert_string_equal(count_text(1002003).text, "1,002,003");
	assert_string_equal(percent_text(1, 1e6).text, "<0.1%");
	assert_string_equal(percent_text(999999, 1e6).text, ">99.9%");
	assert_string_equal(percent_text(5, 5).text, "100%");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(intervals_cover_what_a_bitmap_does),
		cmocka_unit_test(a_million_intervals_take_bounded_memory),
		cmocka_unit_test(outlines_are_depth_first_and_sorted),
		cmocka_unit_test(margins_follow_students_table),
		cmocka_unit_test(figures_round_without_misleading),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
