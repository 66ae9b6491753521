#include "snippets.h"

#include "probe/function_plan.h"
#include "probe/plan/x86_instruction.h"

static const struct plan_rules never, closed = { false, true }, anywhere = { true, true };
static const struct site plain_entry = { .role = SITE_ENTER }, plain_exit = { .role = SITE_EXIT };

static void plan_free(struct function_plan *plan)
{
	vec_free(&plan->sites);
}

static struct function_plan plan_with(const char *name, const struct site *entry,
				      const struct site *exit, const struct plan_rules *rules)
{
	struct function_plan plan;
	struct error err;

	assert_true(function_plan_make(&plan, self, address_of(name), entry, exit, rules, &err));
	return plan;
}

/* Counts instructions from the start of a snippet, on into those that follow it. */
static int number_of(const char *name, u64 address, struct instruction *instruction)
{
	int number = 0;

	for (u64 at = address_of(name); instruction_decode(self, at, instruction) && at < address;
	     at = instruction_end(instruction))
		number++;
	assert_int_equal(instruction->address, address);
	return number;
}

static void describe_site(FILE *out, const char *name, const struct planned_site *planned)
{
	const struct site *site = &planned->site;
	struct instruction instruction;
	const char *role = site->role == SITE_ENTER ? "enter" : "exit";

	fprintf(out, "%s %d", planned->kind == PROBE_RETURN ? "trampoline" : role,
		number_of(name, planned->address, &instruction));
	if (site->condition)
		fputs(site->condition == instruction.condition ? " taken" : " untaken", out);
	if (site->flags & SITE_LOOPS)
		fputs(" loops", out);
	if (site->flags & SITE_REENTERS)
		fputs(" reenters", out);
}

static int compare_sites(const void *left, const void *right)
{
	const struct planned_site *a = left, *b = right;

	return COMPARE(a->address, b->address) ?: COMPARE(a->site.role, b->site.role);
}

static void expect_sites(const char *name, struct function_plan *plan, const char *expected)
{
	scoped_free char *text = nullptr;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	vec_sort(&plan->sites, compare_sites);
	vec_each(planned, &plan->sites) {
		fputs(planned == plan->sites.items ? "" : ", ", out);
		describe_site(out, name, planned);
	}
	fputs(plan->caveat ? ", caveat" : "", out);
	fclose(out);
	assert_string_equal(text, expected);
}

static void expect(const char *name, const struct plan_rules *rules, const char *expected)
{
	scoped(plan_free) struct function_plan plan =
		plan_with(name, &plain_entry, &plain_exit, rules);

	expect_sites(name, &plan, expected);
}

SNIPPET(leaf, "mov %rdi, %rax; inc %rax; ret");
SNIPPET(unknown, "call *%rax; ret");
SNIPPET(branch_tracked, "endbr64; push %rbx; call unknown; pop %rbx; ret");
SNIPPET(repeating, "mov %rdx, %rcx; rep movsb; test %eax, %eax; jz 1f; 1: ret");
SNIPPET(vector_first, "vpcmpeqb %ymm0, %ymm1, %ymm1; vpmovmskb %ymm1, %eax; ret");
SNIPPET(prefixed_branch, "test %edi, %edi; .byte 0x3e; jz 1f; call unknown; 1: ret");

static void entry_moves_to_an_emulated_instruction_but_skips_no_work(void **state)
{
	expect("branch_tracked", &anywhere, "enter 1, trampoline 1");
	expect("repeating", &never, "enter 0, exit 3");
	expect("leaf", &anywhere, "enter 0, exit 0");
}

static void no_site_is_on_what_the_kernel_refuses_or_garbles(void **state)
{
	u64 push = address_of("branch_tracked") + 4;
	enum probe_kind kind;

	expect("vector_first", &never, "enter 2, exit 2");
	expect("prefixed_branch", &never, "enter 0, exit 3");
	expect("branch_tracked", &(struct plan_rules){ .refused = &push, .refused_count = 1 },
	       "enter 2, exit 4");
	assert_false(probe_kind_at(self, address_of("vector_first"), &kind));
	assert_false(probe_kind_at(self, address_of("repeating") + 3, &kind));
	assert_true(probe_kind_at(self, push, &kind));
	assert_int_equal(kind, PROBE_EMULATED);
}

SNIPPET(loop_at_start, "1: dec %rdi; jnz 1b; ret");
SNIPPET(loop_after_start, "xor %eax, %eax; 1: dec %rdi; jnz 1b; ret");
SNIPPET(ping, "dec %rdi; js 1f; jmp pong; 1: ret");
SNIPPET(pong, "call unknown; jmp ping");
SNIPPET(joiner, "lea (%rdi, %rdx), %rax; jmp 2f");
SNIPPET(joined, "mov %rdi, %rax; 2: test %rdx, %rdx; jz 1f; rep movsb; 1: ret");

static void each_call_enters_once(void **state)
{
	expect("loop_at_start", &anywhere, "enter 1 loops, exit 1 untaken");
	expect("loop_after_start", &never, "enter 0, exit 3");
	expect("ping", &anywhere, "enter 1 reenters, exit 1 taken");
	expect("joined", &never, "enter 0, exit 4");
}

SNIPPET(guarded, "sub $24, %rsp; call unknown; cmp %fs:40, %rdx; jne 1f; add $24, %rsp; ret;"
		 "1: call abort@PLT");
SNIPPET(quick_either_way, "test %edi, %edi; jz 1f; inc %eax; ret; 1: dec %eax; ret");
SNIPPET(framed, "push %rbp; mov %rsp, %rbp; and $-64, %rsp; call unknown; nop; leave; ret");
SNIPPET(with_cold_part, "push %rbx; call unknown; js with_cold_part.cold; pop %rbx; ret");
SNIPPET(with_cold_part.cold, "call unknown; pop %rbx; ret");
SNIPPET(catching, "push %rbx; call unknown; nop; 1: pop %rbx; ret; call unknown; jmp 1b");

static void exits_lead_into_each_tail(void **state)
{
	expect("guarded", &never, "enter 1, exit 3 untaken");
	expect("quick_either_way", &anywhere, "enter 1, exit 1");
	expect("with_cold_part", &never, "enter 0, exit 2 untaken, exit 7");
	expect("catching", &never, "enter 0, exit 2, exit 6");
}

SNIPPET(aborting, "push %rbx; js 3f; 1: call unknown; jz 2f; pop %rbx; ret;"
		  "2: call unknown; nopl (%rax); 3: inc %eax; jmp 1b");
SNIPPET(aligning_loop, "push %rbx; 1: call unknown; nopl (%rax); 2: dec %eax; jnz 2b; js 1b;"
		       "pop %rbx; ret");
SNIPPET(setting_errno, "push %rbx; call unknown; jns 1f; call __errno_location@PLT;"
		       "movl $1, (%rax); 1: pop %rbx; ret");

static void rare_paths_force_no_single_step(void **state)
{
	expect("aborting", &never, "enter 0, exit 3 untaken");
	expect("aligning_loop", &never, "enter 0, exit 7");
	expect("setting_errno", &never, "enter 0, exit 2, exit 3");
}

static void expect_frame(const char *name, size_t index, enum reg base, s32 offset)
{
	scoped(plan_free) struct function_plan plan =
		plan_with(name, &plain_entry, &plain_exit, &never);

	assert_int_equal(plan.sites.items[index].site.frame_base, base);
	assert_int_equal(plan.sites.items[index].site.frame_offset, offset);
}

static void moved_sites_find_the_return_address(void **state)
{
	expect_frame("guarded", 0, REG_SP, 24);
	expect_frame("guarded", 1, REG_SP, 24);
	expect_frame("framed", 1, REG_BP, 8);
}

/* One case lands in the middle of the tail, past the nop. */
SNIPPET(switching, "push %rbx; call unknown; lea 3f(%rip), %rdx; movslq (%rdx, %rax, 4), %rax;"
		   "add %rdx, %rax; jmp *%rax; 1: call unknown; nop; 2: pop %rbx; ret;"
		   ".pushsection .rodata; 3: .long 1b - 3b, 2b - 3b, -1; .popsection");
SNIPPET(computed_goto, "push %rbx; jmp *(%rdi); call unknown; nop; pop %rbx; ret");
SNIPPET(holding_data, "push %rbx; call unknown; nop; pop %rbx; ret; .byte 0xc3, 0x06");

static void indirect_jumps_hide_no_exit(void **state)
{
	expect("switching", &never, "enter 0, exit 9");
	expect("computed_goto", &never, "enter 0, exit 5");
	expect("holding_data", &never, "enter 0, exit 2");
}

SNIPPET(calls_on, "nop; jmp called_on");
SNIPPET(called_on, "push %rbx; call unknown; nop; pop %rbx; ret");
SNIPPET(to_library, "sub $8, %rsp; call unknown; add $8, %rsp; jmp free@PLT");
SNIPPET(to_callback, "sub $8, %rsp; call unknown; add $8, %rsp; jmp qsort@PLT");
SNIPPET(to_pointer, "push %rbx; call unknown; pop %rbx; jmp *%rax");
SNIPPET(probing_frame, "lea -0x4000(%rsp), %r11; 1: sub $0x1000, %rsp; cmp %r11, %rsp; jne 1b;"
		       "call unknown; add $0x4000, %rsp; jmp *%rax");

static void tail_calls_are_followed_or_left_to_the_trampoline(void **state)
{
	expect("calls_on", &never, "enter 0, exit 4");
	expect("calls_on", &anywhere, "enter 0, trampoline 0");
	expect("to_library", &closed, "enter 1, trampoline 3");
	expect("to_callback", &closed, "enter 1, exit 3, caveat");
	expect("to_callback", &anywhere, "enter 1, trampoline 3");
	expect("to_pointer", &anywhere, "enter 0, trampoline 0");
	expect("probing_frame", &never, "enter 0, exit 6, caveat");
	expect("to_pointer", &never, "enter 0, exit 3, caveat");
}

SNIPPET(calls_known, "push %rbx; call leaf; call strlen@PLT; pop %rbx; ret");
SNIPPET(recursing, "push %rbx; call recursing_too; pop %rbx; ret");
SNIPPET(recursing_too, "push %rbx; call recursing; pop %rbx; ret");
SNIPPET(reads_caller, "push %rbx; mov 8(%rsp), %rdi; call leaf; pop %rbx; ret");
SNIPPET(pops_caller, "nop; pop %rdi; syscall; push %rdi; ret");
SNIPPET(to_dlsym, "nop; jmp dlsym@PLT");

static void the_trampoline_is_kept_from_where_it_harms(void **state)
{
	expect("calls_known", &closed, "enter 0, trampoline 0");
	expect("branch_tracked", &closed, "enter 1, exit 4");
	expect("recursing", &anywhere, "enter 0, exit 3");
	expect("reads_caller", &anywhere, "enter 0, exit 4");
	expect("pops_caller", &anywhere, "enter 0, exit 3");
	expect("to_dlsym", &anywhere, "enter 0, exit 0, caveat");
}

static struct site reading(struct site site, struct operand operand)
{
	site.operands[OPERAND_ITEMS] = operand;
	site.operand_mask = 1 << OPERAND_ITEMS;
	return site;
}

static void expect_operand(const char *name, enum site_role role, struct operand wanted,
			   const char *sites, enum reg base, s64 offset)
{
	struct site entry = role == SITE_ENTER ? reading(plain_entry, wanted) : plain_entry;
	struct site exit = role == SITE_EXIT ? reading(plain_exit, wanted) : plain_exit;
	scoped(plan_free) struct function_plan plan = plan_with(name, &entry, &exit, &never);
	const struct operand *got = &plan.sites.items[role].site.operands[OPERAND_ITEMS];

	expect_sites(name, &plan, sites);
	assert_int_equal(got->base, base);
	assert_int_equal(got->offset[0], offset);
}

SNIPPET(shuffling, "sub $8, %rsp; mov %edi, %esi; xor %edi, %edi; call unknown; nop;"
		   "mov %ebx, %eax; add $8, %rsp; ret");
SNIPPET(storing, "movq $0, (%rdi); call unknown; nop; mov $-1, %eax; ret");

static void operands_are_rewritten_or_hold_the_site_back(void **state)
{
	const struct operand on_stack = { { 8 }, .size = 8, .base = REG_SP, .loads = 1 };

	expect_operand("shuffling", SITE_ENTER, on_stack, "enter 3, exit 4", REG_SP, 16);
	expect_operand("shuffling", SITE_ENTER, (struct operand){ .size = 4, .base = REG_DI },
		       "enter 3, exit 4", REG_SI, 0);
	expect_operand("shuffling", SITE_ENTER, (struct operand){ .size = 8, .base = REG_DI },
		       "enter 0, exit 4", REG_DI, 0);
	expect_operand("shuffling", SITE_EXIT, (struct operand){ .size = 4, .base = REG_AX },
		       "enter 3, exit 4", REG_BX, 0);
	expect_operand("shuffling", SITE_EXIT, (struct operand){ .size = 8, .base = REG_AX },
		       "enter 3, exit 7", REG_AX, 0);
	expect_operand("storing", SITE_ENTER, on_stack, "enter 0, exit 2", REG_SP, 8);
	expect_operand("storing", SITE_EXIT, (struct operand){ .size = 8, .base = REG_AX },
		       "enter 1, exit 2", REG_NONE, UINT32_MAX);
}

static void a_lone_end_fires_for_its_own_function_only(void **state)
{
	scoped(plan_free) struct function_plan exit =
		plan_with("calls_on", nullptr, &plain_exit, &anywhere);
	scoped(plan_free) struct function_plan entry =
		plan_with("branch_tracked", &plain_entry, nullptr, &anywhere);

	expect_sites("calls_on", &exit, "exit 1, caveat");
	expect_sites("branch_tracked", &entry, "enter 1");
}

SNIPPET(choosing, "lea leaf(%rip), %rax; lea unknown(%rip), %rdx; lea self(%rip), %rcx;"
		  "test %edi, %edi; cmovz %rdx, %rax; ret");

static void a_resolver_lists_its_implementations(void **state)
{
	u64 found[4];

	assert_int_equal(ifunc_candidates(self, address_of("choosing"), found, 4), 2);
	assert_int_equal(found[0], address_of("leaf"));
	assert_int_equal(found[1], address_of("unknown"));
}

/* A raw offset can lead anywhere, into the middle of instructions too. */
static void any_address_is_planned_or_refused(void **state)
{
	for (u64 address = address_of("leaf"); address < address_of("choosing"); address++) {
		scoped(plan_free) struct function_plan plan;
		struct error err;
		enum probe_kind kind;

		function_plan_make(&plan, self, address, &plain_entry, &plain_exit, &closed, &err);
		vec_each(planned, &plan.sites)
			assert_true(probe_kind_at(self, planned->address, &kind));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(entry_moves_to_an_emulated_instruction_but_skips_no_work),
		cmocka_unit_test(no_site_is_on_what_the_kernel_refuses_or_garbles),
		cmocka_unit_test(each_call_enters_once),
		cmocka_unit_test(exits_lead_into_each_tail),
		cmocka_unit_test(rare_paths_force_no_single_step),
		cmocka_unit_test(moved_sites_find_the_return_address),
		cmocka_unit_test(indirect_jumps_hide_no_exit),
		cmocka_unit_test(tail_calls_are_followed_or_left_to_the_trampoline),
		cmocka_unit_test(the_trampoline_is_kept_from_where_it_harms),
		cmocka_unit_test(operands_are_rewritten_or_hold_the_site_back),
		cmocka_unit_test(a_lone_end_fires_for_its_own_function_only),
		cmocka_unit_test(a_resolver_lists_its_implementations),
		cmocka_unit_test(any_address_is_planned_or_refused),
	};

	return cmocka_run_group_tests(tests, open_self, close_self);
}
