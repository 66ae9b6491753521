#include <setjmp.h>
#include <stdarg.h>

#include "probe/resolve/near_matches.h"
#include "probe/syntax/phase_points.h"
#include "probe/syntax/phase_spec.h"

#include <cmocka.h>

static struct phase_specs parse(const char *text)
{
	struct phase_specs specs = {};
	struct error err;

	if (!phase_specs_parse(&specs, text, &err))
		fail_msg("%s", err.what);
	return specs;
}

static void names_keep_their_punctuation(void **state)
{
	static const char *const names[] = {
		"a::b",
		"std::map<int, std::pair<a, b> >::find(int const&, char*) const",
		"a::operator=",
		"a::operator==",
		"a::operator,",
		"a::operator+",
		"a::operator%",
		"a::operator<< <int>",
		"a::operator->",
		"a::label[abi:cxx11]",
		"f(char const*, ...)",
		"main::{lambda(int)#1}::operator()",
		"main.(*T).m",
		"main.F[...]",
		"main.glob..func1",
		"gopkg.in/yaml%2ev3.Marshal",
		"<a::B as c::D<Item = fn() -> u8>>::e",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		scoped_free char *text = xasprintf("n=libstdc++:%s ,by=arg1", names[i]);
		scoped(phase_specs_free) struct phase_specs alone = parse(names[i]);
		scoped(phase_specs_free) struct phase_specs full = parse(text);

		assert_null(alone.items->name);
		assert_null(alone.items->points->at->object);
		assert_string_equal(alone.items->points->at->text, names[i]);
		assert_string_equal(full.items->name, "n");
		assert_string_equal(full.items->points->at->object, "libstdc++");
		assert_string_equal(full.items->points->at->text, names[i]);
	}
}

static void points_of_every_kind(void **state)
{
	scoped(phase_specs_free) struct phase_specs code = parse("a=../no/b.so:f+0x10..g%return");
	scoped(phase_specs_free) struct phase_specs other = parse("a=0x1f..jvm:usdt:hs:gc-end");
	const struct point *at = code.items->points->at;

	assert_string_equal(at[SIDE_BEGIN].object, "../no/b.so");
	assert_int_equal(at[SIDE_BEGIN].inner_offset, 16);
	assert_int_equal(at[SIDE_END].kind, POINT_RETURN);
	assert_string_equal(at[SIDE_END].text, "g");
	at = other.items->points->at;
	assert_int_equal(at[SIDE_BEGIN].file_offset, 31);
	assert_string_equal(at[SIDE_END].object, "jvm");
	assert_string_equal(at[SIDE_END].probe, "gc__end");
}

static void attributes(void **state)
{
	scoped(phase_specs_free) struct phase_specs specs =
		parse("f, items=*(*(arg7+8)-0x10)+1:u16 \"a, b\", if=ret<=-2, slow=5ms");
	const struct phase_points *points = specs.items->points;
	const struct operand_spec *items = &points->operands[SIDE_BEGIN][OPERAND_ITEMS];

	assert_string_equal(specs.items->items_name, "a, b");
	assert_int_equal(specs.items->slow_ns, 5000000);
	assert_true(items->argument == 7 && items->loads == 2 && items->size == 2);
	assert_memory_equal(items->offset, ((s64[]){ 8, -16, 1 }), sizeof(items->offset));
	assert_int_equal(points->operands[SIDE_END][OPERAND_FILTER].source, SOURCE_RESULT);
	assert_true(points->comparison == COMPARE_LESS_OR_EQUAL && points->compared_with == -2);
}

static void mistakes_are_named(void **state)
{
	static const char *const cases[][2] = {
		{ "", "name is missing" },
		{ "=f", "before '='" },
		{ ":f", "before ':'" },
		{ "a:b:c", "':' too many" },
		{ "f..g", "need a name" },
		{ "a=f..g..h", "at most two" },
		{ "f%return", "no duration" },
		{ "a=f+x..g", "not an offset" },
		{ "0xzz", "not a hexadecimal" },
		{ "a=usdt:p..g", "not a USDT probe" },
		{ "f,g", "not an attribute" },
		{ "f by=arg0", "comma" },
		{ "f,by=", "operand is missing" },
		{ "f,by=arg32", "up to arg31" },
		{ "f,by=arg0:u24", "not a type" },
		{ "f,by=***arg0", "at most 2" },
		{ "f,by=*(arg0", "')' is missing" },
		{ "f,by=arg0,by=arg1", "twice" },
		{ "f,by=end.arg0", "are gone" },
		{ "a=f..g,by=ret", "only where a function returns" },
		{ "f,if=arg0", "needs one of" },
		{ "f,if=arg0>99999999999999999999", "64-bit number" },
		{ "f,key=arg0", "two points" },
		{ "f,length=arg0", "needs a name=" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct phase_specs specs = {};
		struct error err;

		assert_false(phase_specs_parse(&specs, cases[i][0], &err));

		scoped_free char *line = error_line(&err);

		if (!strstr(line, cases[i][1]))
			fail_msg("%s", line);
	}
}

static void the_cycle_is_an_existing_phase_or_a_new_one(void **state)
{
	scoped(phase_specs_free) struct phase_specs specs = parse("libx:batch,items=ret");
	struct error err;

	assert_true(phase_specs_set_cycle(&specs, "batch", &err));
	assert_true(specs.count == 1 && specs.items[0].is_cycle);
	assert_true(phase_specs_set_cycle(&specs, "frame", &err));
	assert_true(specs.count == 2 && specs.items[1].is_cycle);
}

static void patterns(void **state)
{
	static const struct {
		const char *pattern, *symbol;
		bool matches;
	} cases[] = {
		{ "f", "f.constprop.0.isra.0", true },
		{ "f", "f._omp_fn.0", false },
		{ "f", "ff", false },
		{ "f.part.0", "f.part.0", true },
		{ "read", "_ZN4File4readEv", false },
		{ "*::read", "_ZN4File4readEv", true },
		{ "::f", "_Z1fv.llvm.123", true },
		{ "_Z1fi", "_Z1fi.isra.0", true },
		{ "_Z1fi", "_Z1fv", false },
		{ "f(char*)", "_Z1fPc", true },
		{ "f(char*)", "_Z1fPPc", false },
		{ "f(const char *)", "_Z1fPKc", true },
		{ "f(void)", "_Z1fv", true },
		{ "f<int>(int)", "_Z1fIiEvT_", true },
		{ "A::operator*", "_ZN1AplEi", false },
		{ "operator new", "_Znwm", true },
		{ "operator new", "_Znam", false },
		{ "operator new[]", "_Znam", true },
		{ "A::operator bool", "_ZN1AcvbEv", true },
		{ "std::allocator::allocator", "_ZNSaIcEC1Ev", true },
		{ "std::ostream::flush", "_ZNSo5flushEv", true },
		{ "std::vector::push_back", "_ZNSt6vectorIiSaIiEE9push_backERKi", true },
		{ "*allocator*", "_ZNSt6vectorIiSaIiEE9push_backERKi", false },
		{ "shop::add", "_ZN4shop3add17h0123456789abcdefE", true },
		{ "shop::add", "_RNvCs1_4shop3add", true },
		{ "*shop", "_RNvC0_4shop", true }, /* The crate's name is empty. */
		{ "main.F", "main.F[go.shape.int_0]", true },
		{ "main.(*T).*", "main.(*T).m", true },
		{ "main.(*T).m", "main.(*BigT).m", false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct name_pattern *pattern = name_pattern_new(cases[i].pattern);

		if (name_pattern_matches(pattern, cases[i].symbol, false) != cases[i].matches)
			fail_msg("%s and %s", cases[i].pattern, cases[i].symbol);
		name_pattern_free(pattern);
	}
}

static void near_matches_come_closest_first(void **state)
{
	static const char *const symbols[] = { "deflate_stored",    "main",   "inflate", "defalte",
					       "_ZN3Zip7deflateEv", "defalte" };
	scoped(near_matches_free) struct near_matches near = near_matches_for("deflate");

	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++)
		near_matches_offer_symbol(&near, symbols[i], false);

	scoped_free char *question = near_matches_question(&near);

	assert_string_equal(question,
			    "did you mean Zip::deflate, defalte, inflate or deflate_stored?");
}

static void a_wildcard_is_near_the_members_of_its_scope(void **state)
{
	scoped(near_matches_free) struct near_matches near = near_matches_for("Parser::*");

	near_matches_offer_symbol(&near, "_ZN4shop6Parser4nextEv", false);
	assert_int_equal(near.count, 1);
	assert_string_equal(near.best[0].name, "shop::Parser::next");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_keep_their_punctuation),
		cmocka_unit_test(points_of_every_kind),
		cmocka_unit_test(attributes),
		cmocka_unit_test(mistakes_are_named),
		cmocka_unit_test(the_cycle_is_an_existing_phase_or_a_new_one),
		cmocka_unit_test(patterns),
		cmocka_unit_test(near_matches_come_closest_first),
		cmocka_unit_test(a_wildcard_is_near_the_members_of_its_scope),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
