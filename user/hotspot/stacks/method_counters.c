#include "hotspot/stacks/method_counters.h"

/* VMStructs leaves out a MethodData's counters. Three more ints lie between them and its mask. */
constexpr int COUNTERS_TO_INVOKE_MASK = 20;
constexpr int COUNTERS_IN_JDK_8_DATA = 220;
/* Below the count is a bit that says it has stopped, and until JDK 15 two bits of state. */
constexpr int FIRST_WITHOUT_STATE_BITS = 15;
constexpr int STATE_BITS = 2;

struct counter_layout counter_layout_read(const struct vm *vm)
{
	s32 mask = vm_offset(vm, "MethodData", "_invoke_mask");

	return (struct counter_layout){
		.counters = vm_offset(vm, "Method", "_method_counters"),
		.data = vm_offset(vm, "Method", "_method_data"),
		.code = vm_offset(vm, "Method", "_code"),
		.in_counters = vm_offset(vm, "MethodCounters", "_invocation_counter"),
		.in_data = mask < 0 ? COUNTERS_IN_JDK_8_DATA : mask - COUNTERS_TO_INVOKE_MASK,
		.tier = vm_offset(vm, "nmethod", "_comp_level"),
		.shift = 1 + (vm->version < FIRST_WITHOUT_STATE_BITS ? STATE_BITS : 0),
	};
}

static void add_pair(const struct vm *vm, u64 field, s32 offset, u32 shift,
		     struct event_method_counters *counters)
{
	u64 owner = image_word(&vm->image, field);
	u32 pair[2];

	if (!owner || !image_read(&vm->image, owner + offset, pair, sizeof(pair)))
		return;
	counters->invocations += pair[0] >> shift;
	counters->backedges += pair[1] >> shift;
	counters->lower_bound |= (pair[0] | pair[1]) >> (shift - 1) & 1;
}

void method_counters_read(const struct vm *vm, const struct counter_layout *layout, u64 method,
			  struct event_method_counters *counters)
{
	u64 code = image_word(&vm->image, method + layout->code);

	counters->invocations = counters->backedges = 0;
	add_pair(vm, method + layout->counters, layout->in_counters, layout->shift, counters);
	add_pair(vm, method + layout->data, layout->in_data, layout->shift, counters);
	counters->tier = code ? MIN(image_number(&vm->image, code + layout->tier, 1), TIER_C2) : 0;
	counters->lower_bound |= counters->tier == TIER_C2 || counters->tier == TIER_UNPROFILED_C1;
}
