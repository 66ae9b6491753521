/* Runs the step as C on our own stack, and checks the tables against libdw's reading of libc. */
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <execinfo.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <ucontext.h>

#include "binary/x86_frame_scan.h"
#include "capture/stacks/copied_walk.h"
#include "process/proc_fs.h"

#include <cmocka.h>

#define MAX_FRAMES 256
#define DWARF_BP 6
#define DWARF_SP 7
#define ROW_STRIDE 7

extern void *__libc_stack_end;

static struct objects *objects;
static struct process self;
static struct record_stack record;

static void add_mapping(void *context, const struct mapped_file *file)
{
	mappings_insert(&self.mappings, objects_open(objects, getpid(), 0, file));
}

static int read_own_mappings(void **state)
{
	objects = objects_new();
	self.pid = self.live_tid = getpid();
	return !proc_visit_code(self.pid, add_mapping, nullptr);
}

static int free_own_mappings(void **state)
{
	mappings_free(&self.mappings);
	objects_free(objects);
	return 0;
}

/* The sanitizer would object to reading other frames' guard zones. */
__attribute__((no_sanitize_address)) static void copy_stack(struct copied_walk *copy, u64 sp,
							    size_t limit)
{
	size_t size = MIN(limit, (u64)__libc_stack_end - sp);
	scoped_free u8 *bytes = xmalloc(size);

	for (size_t i = 0; i < size; i++)
		bytes[i] = ((const volatile u8 *)sp)[i];
	copied_walk_add(copy, sp, bytes, size);
}

__attribute__((noinline)) static void walk_from_here(size_t copied_bytes)
{
	struct walk_surroundings around = { &self, &(struct stack_runtimes){}, rule_tables_new() };
	struct copied_walk copy = {};
	ucontext_t context;

	getcontext(&context);
	copy.walk.regs[REG_IP] = context.uc_mcontext.gregs[REG_RIP];
	copy.walk.regs[REG_SP] = context.uc_mcontext.gregs[REG_RSP];
	copy.walk.regs[REG_BP] = context.uc_mcontext.gregs[REG_RBP];
	copy.walk.regs[REG_BX] = context.uc_mcontext.gregs[REG_RBX];
	copy_stack(&copy, copy.walk.regs[REG_SP], copied_bytes);
	record.word_count = 0;
	copied_walk_finish(&copy, &around, &record);
	copied_walk_free(&copy);
	rule_tables_free(around.tables);
}

__attribute__((noinline)) static void assert_walk_equals_backtrace(void)
{
	void *expected[MAX_FRAMES];
	int count = backtrace(expected, MAX_FRAMES);
	const int own_frames = 2;

	walk_from_here(SIZE_MAX);
	assert_int_equal(record.end, STACK_COMPLETE);
	/* A sanitizer adds a frame of its own to backtrace(). */
	assert_in_range(record.word_count, count, count + 1);
	for (int i = 1; i <= record.word_count - own_frames; i++) {
		u64 address = frame_word_address(record.words[record.word_count - i]);

		assert_in_range((u64)expected[count - i], address, address + 1);
	}
}

static int compare_and_walk(const void *a, const void *b)
{
	assert_walk_equals_backtrace();
	return 0;
}

static void through_a_callback_from_libc(void **state)
{
	qsort((int[]){ 3, 2, 1 }, 3, sizeof(int), compare_and_walk);
}

static void walk_in_handler(int signal)
{
	assert_walk_equals_backtrace();
}

static void through_a_signal_frame(void **state)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = walk_in_handler }, nullptr);
	raise(SIGUSR1);
}

static void a_short_copy_ends_the_walk_with_its_reason(void **state)
{
	walk_from_here(sizeof(u64));
	assert_int_equal(record.end, STACK_UNREADABLE);
	assert_int_equal(record.word_count, 1);
}

static struct object *libc(void)
{
	return process_mapping_at(&self, (u64)dlsym(RTLD_DEFAULT, "gnu_get_libc_version"))->object;
}

static void assert_same_cfa(Dwarf_CFI *cfi, u64 address, struct unwind_rule rule)
{
	scoped_free Dwarf_Frame *frame = nullptr;
	Dwarf_Op *cfa;
	size_t length;

	assert_int_equal(dwarf_cfi_addrframe(cfi, address, &frame), 0);
	assert_int_equal(dwarf_frame_cfa(frame, &cfa, &length), 0);
	assert_int_equal(length, 1);
	assert_int_equal(cfa->number == DWARF_SP, rule.base == REG_SP);
	assert_int_equal(cfa->number == DWARF_BP, rule.base == REG_BP);
	assert_int_equal(cfa->number2, (s64)rule.offset);
}

static void every_row_of_libc_agrees_with_libdw(void **state)
{
	struct binary *binary = object_binary(libc());
	struct unwind_table *table = unwind_table_open(binary);
	struct region code = binary_code(binary, 0);
	struct unwind_rows rows = unwind_table_rows(table, code.address, code.address + code.size);
	scoped_fd fd = open(libc()->path, O_RDONLY);
	size_t compared = 0;

	elf_version(EV_CURRENT);

	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, nullptr);
	Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);

	for (size_t i = 0; i + 1 < rows.list.count; i++) {
		const struct unwind_row *row = &rows.list.items[i];

		if (row->rule.kind != RULE_FRAME)
			continue;
		assert_same_cfa(cfi, row->start, row->rule);
		assert_same_cfa(cfi, row[1].start - 1, row->rule);
		compared++;
	}
	assert_true(compared > 10000);
	dwarf_cfi_end(cfi);
	elf_end(elf);
	vec_free(&rows.list);
	unwind_table_close(table);
}

/* Rows start at instructions, and the tables say what a scan from there should find. */
static void scanning_code_agrees_with_the_tables(void **state)
{
	struct binary *binary = object_binary(libc());
	struct unwind_table *table = unwind_table_open(binary);
	struct region code = binary_code(binary, 0);
	struct unwind_rows rows = unwind_table_rows(table, code.address, code.address + code.size);
	size_t asked = 0, right = 0;

	for (size_t i = 0; i < rows.list.count; i += ROW_STRIDE) {
		const struct unwind_row *row = &rows.list.items[i];

		if (row->rule.kind != RULE_FRAME || row->rule.base != REG_SP)
			continue;

		struct unwind_rule found = x86_scan_for_rule(binary, row->start, false);

		asked++;
		right += found.base == REG_SP && found.offset == row->rule.offset;
	}
	assert_true(asked > 1000);
	assert_in_range(right, asked * 95 / 100, asked);
	vec_free(&rows.list);
	unwind_table_close(table);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(through_a_callback_from_libc),
		cmocka_unit_test(through_a_signal_frame),
		cmocka_unit_test(a_short_copy_ends_the_walk_with_its_reason),
		cmocka_unit_test(every_row_of_libc_agrees_with_libdw),
		cmocka_unit_test(scanning_code_agrees_with_the_tables),
	};

	return cmocka_run_group_tests(tests, read_own_mappings, free_own_mappings);
}
