#include "hotspot/releases.h"

/* clang-format off */

/* Each list is in the order of the class's declaration, and ends in G1_NONE. */
static const enum g1_field serial_11[] = {
	G1_EVACUATE, G1_CODE_ROOTS_FIXUP, G1_CODE_ROOTS_PURGE, G1_FAILURE_RECALCULATE_USED,
	G1_FAILURE_SELF_FORWARDS, G1_STRING_DEDUP, G1_PREPARE_TLABS, G1_RESIZE_TLABS,
	G1_DERIVED_POINTERS, G1_CLEAR_CARD_TABLE, G1_EXPAND_HEAP, G1_REFERENCES, G1_UNUSED, G1_WEAK,
	G1_UNUSED, G1_ROOT_REGION_WAIT, G1_UNUSED, G1_CLEAR_CLAIMED_MARKS, G1_YOUNG_SET_CHOICE,
	G1_OLD_SET_CHOICE, G1_REDIRTY_CARDS, G1_UNUSED, G1_MERGE_THREAD_STATE, G1_START_NEW_SET,
	G1_FREE_SET, G1_FREE_SET_SERIAL, G1_HUMONGOUS_RECLAIM, G1_HUMONGOUS_REGISTER,
	G1_HUMONGOUS_TOTAL, G1_HUMONGOUS_CANDIDATES, G1_HUMONGOUS_RECLAIMED, G1_VERIFY_BEFORE,
	G1_VERIFY_AFTER, G1_NONE,
};

static const enum g1_field serial_17[] = {
	G1_EVACUATE, G1_EVACUATE_OPTIONAL, G1_CODE_ROOTS_FIXUP, G1_MERGE_ROOTS,
	G1_MERGE_OPTIONAL_ROOTS, G1_PREPARE_MERGE, G1_PREPARE_OPTIONAL_MERGE, G1_PREPARE_TLABS,
	G1_RESIZE_TLABS, G1_CONCATENATE_LOGS, G1_CLEANUP_1, G1_CLEANUP_2, G1_EXPAND_HEAP,
	G1_REFERENCES, G1_UNUSED, G1_ROOT_REGION_WAIT, G1_UNUSED, G1_PREPARE_HEAP_ROOTS,
	G1_CLEAR_CLAIMED_MARKS, G1_YOUNG_SET_CHOICE, G1_OLD_SET_CHOICE, G1_UNUSED, G1_START_NEW_SET,
	G1_FREE_SET_SERIAL, G1_REBUILD_FREE_LIST, G1_REBUILD_FREE_LIST_SERIAL, G1_REGION_REGISTER,
	G1_VERIFY_BEFORE, G1_VERIFY_AFTER, G1_NONE,
};

#define SERIAL_SINCE_21 \
	G1_PREPARE_MERGE, G1_PREPARE_OPTIONAL_MERGE, G1_PRE_EVACUATE_PREPARE, G1_CLEANUP_1, \
	G1_CLEANUP_2, G1_EXPAND_HEAP, G1_REFERENCES, G1_UNUSED, G1_ROOT_REGION_WAIT, G1_UNUSED, \
	G1_PREPARE_HEAP_ROOTS, G1_YOUNG_SET_CHOICE, G1_OLD_SET_CHOICE, G1_PREPARE_FOR_MUTATOR, \
	G1_FREE_SET_SERIAL, G1_REBUILD_FREE_LIST, G1_REBUILD_FREE_LIST_SERIAL, G1_REGION_REGISTER, \
	G1_VERIFY_BEFORE, G1_VERIFY_AFTER

static const enum g1_field serial_21[] = {
	G1_EVACUATE, G1_EVACUATE_OPTIONAL, G1_NMETHOD_LIST_CLEANUP, G1_MERGE_ROOTS,
	G1_MERGE_OPTIONAL_ROOTS, SERIAL_SINCE_21, G1_NONE,
};

static const enum g1_field serial_25[] = {
	G1_EVACUATE, G1_EVACUATE_OPTIONAL, G1_NMETHOD_LIST_CLEANUP, G1_MERGE_ROOTS,
	G1_MERGE_OPTIONAL_ROOTS, G1_DISTRIBUTE_LOG_BUFFERS, SERIAL_SINCE_21,
	G1_PREPARE_CONCURRENT_START, G1_NONE,
};

#define UNUSED_3 G1_UNUSED, G1_UNUSED, G1_UNUSED
/* The rest of ReferenceProcessorPhaseTimes, then the start of WeakProcessorTimes. */
#define UP_TO_WEAK_ARRAYS UNUSED_3, UNUSED_3, UNUSED_3, UNUSED_3, G1_WEAK_SECONDS

#define REFERENCES_UNTIL_17 \
	G1_RECONSIDER_SOFT_ARRAY, G1_NOTIFY_SOFT_ARRAY, G1_NOTIFY_WEAK_ARRAY, \
	G1_NOTIFY_FINAL_ARRAY, G1_KEEP_ALIVE_ARRAY, G1_PHANTOM_ARRAY, UNUSED_3, UNUSED_3, \
	G1_RECONSIDER, G1_NOTIFY, G1_KEEP_ALIVE, G1_NOTIFY_PHANTOM, UNUSED_3, G1_UNUSED, \
	G1_NOTIFY_TOTAL_ARRAY

static const enum g1_field references_11[] = { REFERENCES_UNTIL_17, G1_NONE };
static const enum g1_field references_17[] = { REFERENCES_UNTIL_17, UP_TO_WEAK_ARRAYS, G1_NONE };
static const enum g1_field references_21[] = {
	G1_NOTIFY_SOFT_ARRAY, G1_NOTIFY_WEAK_ARRAY, G1_NOTIFY_FINAL_ARRAY, G1_KEEP_ALIVE_ARRAY,
	G1_PHANTOM_ARRAY, G1_NOTIFY, G1_KEEP_ALIVE, G1_NOTIFY_PHANTOM, UNUSED_3,
	G1_NOTIFY_TOTAL_ARRAY, UP_TO_WEAK_ARRAYS, G1_NONE,
};

static const char *const kinds_8[] = { "(Normal)", "(Concurrent Start)", "(Normal)", "(Mixed)" };
static const char *const kinds_17[] = {
	"(Normal)", "(Prepare Mixed)", "(Concurrent Start)", "(Concurrent Start)", nullptr, nullptr,
	"(Mixed)",
};

#define ARRAYS(title, items, slots) .title_word = title, .items_word = items, .item_slots = slots
#define KINDS(kinds) .g1_kinds = kinds, .g1_kind_count = ARRAY_SIZE(kinds)

static const struct release releases[] = {
	{ 8, KINDS(kinds_8) },
	{ 11, ARRAYS(2, 3, 3), serial_11, references_11, .shenandoah_history_bytes = 80 },
	{ 17, ARRAYS(3, 5, 6), serial_17, references_17, KINDS(kinds_17),
	  .shenandoah_history_bytes = 80 },
	{ 21, ARRAYS(3, 5, 9), serial_21, references_21, KINDS(kinds_17),
	  .shenandoah_history_bytes = 80, .task_code_bytes = 12 },
	{ 25, ARRAYS(3, 5, 9), serial_25, references_21, KINDS(kinds_17),
	  .shenandoah_history_bytes = 80, .task_code_bytes = 12, .jvm_state_method = 48 },
};

/* clang-format on */

const struct release *release_for(u32 version)
{
	const struct release *release = &releases[ARRAY_SIZE(releases) - 1];

	while (release > releases && release->version > version)
		release--;
	return release;
}
