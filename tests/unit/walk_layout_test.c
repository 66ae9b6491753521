/*
 * Learning a JVM's layout while its list of threads is being freed. This file takes the place of
 * vmstructs.c and java_threads.c, so that it decides what each look at that list finds.
 */
#include <setjmp.h>

#include "hotspot/stacks/walk_layout.h"

#include <cmocka.h>

#define FIELD_BYTES 8
#define OBJECT_BYTES 0x10000ULL

/* Every word of an object holds one value. */
enum object {
	STATICS = 1,
	THREAD,
	OTHER_THREAD,
	FREED_MEMORY,
	OBJECTS
};

enum {
	JNI_FUNCTIONS = 0x7000000,
	RUBBISH = 0x8000000
};

static size_t read_memory(const void *context, u64 address, void *buffer, size_t size)
{
	static const u64 contents[OBJECTS] = { [STATICS] = STATICS * OBJECT_BYTES,
					       [THREAD] = JNI_FUNCTIONS,
					       [OTHER_THREAD] = JNI_FUNCTIONS,
					       [FREED_MEMORY] = RUBBISH };

	if (address / OBJECT_BYTES >= OBJECTS || size > sizeof(u64))
		return 0;
	memcpy(buffer, &contents[address / OBJECT_BYTES], size);
	return size;
}

static u64 no_symbol(const void *context, const char *name, u64 *size)
{
	return 0;
}

struct vmstructs *vmstructs_read(const struct image *image)
{
	return nullptr;
}

void vmstructs_free(struct vmstructs *structs)
{
}

s32 vmstructs_offset(const struct vmstructs *structs, const char *type, const char *field)
{
	return FIELD_BYTES;
}

s32 vmstructs_size(const struct vmstructs *structs, const char *type)
{
	return FIELD_BYTES;
}

u64 vmstructs_static(const struct vmstructs *structs, const char *type, const char *field)
{
	return text_equal(type, "StubRoutines") ? STATICS * OBJECT_BYTES : 0;
}

u64 java_threads_any_running(const struct java_threads *threads)
{
	return mock() * OBJECT_BYTES;
}

static enum layout_status read_layout(enum object first_look, enum object second_look,
				      struct hotspot_layout *layout)
{
	struct vm vm = { .image = { read_memory, no_symbol }, .version = 17 };

	will_return(java_threads_any_running, first_look);
	will_return(java_threads_any_running, second_look);
	return walk_layout_read(&vm, nullptr, layout);
}

static void two_threads_give_the_layout(void **state)
{
	struct hotspot_layout layout;

	assert_int_equal(read_layout(THREAD, OTHER_THREAD, &layout), LAYOUT_READ);
	assert_int_equal(layout.thread.jni_functions, JNI_FUNCTIONS);
}

static void a_look_at_a_freed_list_gives_none(void **state)
{
	struct hotspot_layout layout;

	assert_int_equal(read_layout(FREED_MEMORY, THREAD, &layout), LAYOUT_NOT_YET);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(two_threads_give_the_layout),
		cmocka_unit_test(a_look_at_a_freed_list_gives_none),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
