/* The walker's cache of Java methods, on a made-up Method that another class takes over. */
#include <setjmp.h>

#include "util/base.h"

/* The cache needs only three of the hooks. */
#pragma GCC diagnostic ignored "-Wunused-function"
#include "walker_hooks.h"

#include <cmocka.h>

struct walker {
	struct record_stack record;
	struct hotspot_walker hotspot;
};

WALK_INLINE struct record_stack *walker_record(struct walker *walker)
{
	return &walker->record;
}

WALK_INLINE struct hotspot_walker *walker_hotspot(struct walker *walker)
{
	return &walker->hotspot;
}

WALK_INLINE bool walker_read_bytes(struct walker *walker, void *to, u32 size, u64 address)
{
	return memcpy(to, (const void *)address, size);
}

#include "hotspot_sites.h"

struct made_up_symbol {
	u64 length;
	char body[16];
};

/* It stands for a Method, its ConstMethod, its ConstantPool and its class. */
struct made_up_method {
	const struct made_up_method *self;
	const struct made_up_symbol *class_name, *pool[1];
	u64 zero;
};

static const struct made_up_symbol descriptor = { 3, "()V" };
static const struct made_up_symbol first_class = { 10, "Plugin0001" };
static const struct made_up_symbol next_class = { 10, "Plugin0002" };

static struct walker *walker_new(void)
{
	struct walker *walker = xcalloc(1, sizeof(*walker));

	walker->hotspot.layout.method = (struct method_layout){
		.name_index = offsetof(struct made_up_method, zero),
		.signature_index = offsetof(struct made_up_method, zero),
		.pool_entries = offsetof(struct made_up_method, pool),
		.class_name = offsetof(struct made_up_method, class_name),
		.symbol_body = offsetof(struct made_up_symbol, body),
	};
	return walker;
}

/* Whether the walker sees that the class was replaced, after so much time and so many GCs. */
static bool sees_replacement(u64 elapsed_ns, u32 collections)
{
	scoped_free struct walker *walker = walker_new();
	struct made_up_method method = { &method, &first_class, { &descriptor } };
	u32 before = hotspot_site(walker, (u64)&method)->identity;

	assert_int_not_equal(before, 0);
	method.class_name = &next_class;
	walker->record.header.time_ns += elapsed_ns;
	walker->hotspot.collections += collections;
	return hotspot_site(walker, (u64)&method)->identity != before;
}

static void a_method_is_trusted_for_one_lease(void **state)
{
	assert_false(sees_replacement((1 << LEASE_SHIFT) - 1, 0));
	assert_true(sees_replacement(1 << LEASE_SHIFT, 0));
}

static void a_collection_ends_the_lease(void **state)
{
	assert_true(sees_replacement(0, 1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_method_is_trusted_for_one_lease),
		cmocka_unit_test(a_collection_ends_the_lease),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
