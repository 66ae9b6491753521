#include "snippets.h"

#include "probe/plan/x86_stack_switch.h"
#include "probe/stack_hazard.h"

#define LIBRARIES "/usr/lib/x86_64-linux-gnu/"

SNIPPET(array_in_register, "push %rbp; mov %rsp, %rbp; mov %rsp, %rbx; sub %rdi, %rsp;"
			   "call abort@PLT; jmp 1f; 1: mov %rbx, %rsp; leave; ret");
SNIPPET(array_in_slot, "push %rbp; mov %rsp, %rbp; mov %rsp, -8(%rbp); sub %rdi, %rsp;"
		       "mov -8(%rbp), %rsp; leave; ret");
SNIPPET(alloca_by_copy, "mov %rsp, %rax; sub %rdi, %rax; and $-16, %rax; mov %rax, %rsp; ret");
SNIPPET(realigned, "lea 8(%rsp), %r10; and $-32, %rsp; push %r10; pop %r10;"
		   "lea -8(%r10), %rsp; ret");
SNIPPET(inside_a_constant, "movabs $0x268b48268b48, %rax; ret");

SNIPPET(from_memory, "mov %rsp, (%rdi); mov (%rsi), %rsp; ret");
SNIPPET(from_argument, "mov %rsp, %rax; mov %rdi, %rsp; ret");
SNIPPET(from_spilled_argument, "push %rbp; mov %rsp, %rbp; mov %rdi, -8(%rbp);"
			       "mov -8(%rbp), %rax; mov %rax, %rsp; ret");
SNIPPET(from_reused_register, "mov %rsp, %rax; mov %rax, (%rdi); mov (%rsi), %rax;"
			      "lea 8(%rax), %rsp; ret");
SNIPPET(by_exchange, "xchg %rsp, (%rdi); ret");
SNIPPET(by_unwinder, "push %rbp; mov %rsp, %rbp; lea 8(%rbp, %rcx), %rcx; mov %rcx, %rsp; ret");

static bool switches(const char *name)
{
	return stack_switch_find(
		self, binary_read(self, address_of(name), binary_symbol_named(self, name)->size));
}

static void restoring_the_own_frame_is_no_switch(void **state)
{
	assert_false(switches("array_in_register"));
	assert_false(switches("array_in_slot"));
	assert_false(switches("alloca_by_copy"));
	assert_false(switches("realigned"));
	assert_false(switches("inside_a_constant"));
}

static void loading_another_stack_is(void **state)
{
	assert_true(switches("from_memory"));
	assert_true(switches("from_argument"));
	assert_true(switches("from_spilled_argument"));
	assert_true(switches("from_reused_register"));
	assert_true(switches("by_exchange"));
	assert_true(switches("by_unwinder"));
	assert_non_null(stack_hazard(self));
}

static void expect_file(const char *path, bool is_hazard, bool in_signals)
{
	scoped_fd fd = open(path, O_RDONLY | O_CLOEXEC);
	struct error err;
	struct binary *binary = binary_open(fd, path, nullptr, &err);

	assert_non_null(binary);
	assert_int_equal(stack_hazard(binary) != nullptr, is_hazard);
	assert_int_equal(is_hazard && stack_hazard_in_signals(binary), in_signals);
	binary_close(binary);
}

static void ordinary_c_passes_and_unwinders_do_not(void **state)
{
	static const char *const harmless[] = {
		LIBRARIES "libc.so.6",	  LIBRARIES "ld-linux-x86-64.so.2",
		LIBRARIES "libm.so.6",	  LIBRARIES "libz.so.1",
		LIBRARIES "liblzma.so.5", LIBRARIES "libsqlite3.so.0",
		LIBRARIES "libzstd.so.1", "/usr/bin/sqlite3",
	};

	for (size_t i = 0; i < ARRAY_SIZE(harmless); i++)
		expect_file(harmless[i], false, false);
	expect_file(LIBRARIES "libgcc_s.so.1", true, false);
	expect_file(LIBRARIES "libstdc++.so.6", true, false);
	expect_file("/usr/bin/gofmt", true, true);
	expect_file("/sbin/ldconfig", true, true); /* It is linked statically. */
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(restoring_the_own_frame_is_no_switch),
		cmocka_unit_test(loading_another_stack_is),
		cmocka_unit_test(ordinary_c_passes_and_unwinders_do_not),
	};

	return cmocka_run_group_tests(tests, open_self, close_self);
}
