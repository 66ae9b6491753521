/* Perf maps, kernel symbols and event names, from text. */
#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>

#include <linux/perf_event.h>

#include "capture/stacks/kernel_symbols.h"
#include "capture/stacks/perf_event_names.h"
#include "capture/stacks/perf_map.h"

#include <cmocka.h>

static void append(struct perf_map *map, int fd, const char *text)
{
	assert_int_equal(write(fd, text, strlen(text)), strlen(text));
	perf_map_update(map);
}

static void a_perf_map_waits_for_whole_lines_and_the_last_wins(void **state)
{
	int fd = memfd_create("map", 0);
	struct perf_map *map = perf_map_new(fd);

	append(map, fd, "1000 10000 large\r\n\n  0x20f0 0x20  two words \n2100 8 sma");
	assert_string_equal(perf_map_name_at(map, 0x2104), "two words");
	append(map, fd, "ll\nnonsense\n3000 0 empty\n3000 10\n3000 ffffffffffffffff huge\n");
	assert_string_equal(perf_map_name_at(map, 0x2104), "small");
	assert_string_equal(perf_map_name_at(map, 0x2108), "two words");
	assert_string_equal(perf_map_name_at(map, 0x3000), "large");
	assert_string_equal(perf_map_name_at(map, 0x10fff), "large");
	assert_null(perf_map_name_at(map, 0x11000));
	assert_null(perf_map_name_at(map, 0xfff));
	perf_map_free(map);
}

static void a_perf_map_survives_an_endless_line_and_truncation(void **state)
{
	int fd = memfd_create("map", 0);
	struct perf_map *map = perf_map_new(fd);
	scoped_free char *endless = xasprintf("1000 10 %01000000d", 0);

	append(map, fd, endless);
	append(map, fd, "\n2000 10 after\n");
	assert_string_equal(perf_map_name_at(map, 0x2000), "after");
	assert_int_equal(ftruncate(fd, 0), 0);
	lseek(fd, 0, SEEK_SET);
	append(map, fd, "3000 10 anew\n");
	assert_null(perf_map_name_at(map, 0x2000));
	assert_string_equal(perf_map_name_at(map, 0x3000), "anew");
	perf_map_free(map);
}

static void kernel_code_is_never_named_after_a_distant_neighbour(void **state)
{
	char text[] = "ffffffff81000000 T __pfx_first\nffffffff81000010 T first\n"
		      "ffffffff81000100 d data\nffffffff81000200 T _etext\n"
		      "ffffffffc0001000 t in_module\t[ext4]\n0000000000000000 T hidden\n";
	scoped_file *file = fmemopen(text, strlen(text), "r");
	struct kernel_symbols *symbols = kernel_symbols_read(file);

	assert_string_equal(kernel_symbol_at(symbols, 0xffffffff81000180), "first");
	assert_string_equal(kernel_symbol_at(symbols, 0xffffffffc0001010), "in_module");
	assert_null(kernel_symbol_at(symbols, 0xffffffff81000210));
	assert_null(kernel_symbol_at(symbols, 0xffffffffc0801000));
	assert_null(kernel_symbol_at(symbols, 0x81000010));
	kernel_symbols_free(symbols);
}

static void events_have_the_names_that_perf_gives_them(void **state)
{
	struct perf_event_kind kind;
	struct error err;

	assert_true(perf_event_kind_parse("dTLB-store-misses", &kind, &err));
	assert_int_equal(kind.type, PERF_TYPE_HW_CACHE);
	assert_int_equal(kind.config, PERF_COUNT_HW_CACHE_DTLB | PERF_COUNT_HW_CACHE_OP_WRITE << 8 |
					      PERF_COUNT_HW_CACHE_RESULT_MISS << 16);
	assert_true(perf_event_kind_parse("r01a2", &kind, &err));
	assert_int_equal(kind.type, PERF_TYPE_RAW);
	assert_int_equal(kind.config, 0x1a2);
	assert_false(perf_event_kind_parse("r", &kind, &err));
	assert_false(perf_event_kind_parse("LLC", &kind, &err));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_perf_map_waits_for_whole_lines_and_the_last_wins),
		cmocka_unit_test(a_perf_map_survives_an_endless_line_and_truncation),
		cmocka_unit_test(kernel_code_is_never_named_after_a_distant_neighbour),
		cmocka_unit_test(events_have_the_names_that_perf_gives_them),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
