/*
 * All that has to be known of each release, because its memory does not say. Functions are not
 * listed here: a mangled name holds the signature, so finding the symbol validates it.
 */
#pragma once

#include "util/base.h"

/* The words of G1GCPhaseTimes that have no name in memory. Times are in milliseconds. */
enum g1_field {
	G1_NONE,
	G1_UNUSED,
	G1_CLEAR_CARD_TABLE,
	G1_CLEAR_CLAIMED_MARKS,
	G1_CLEANUP_1,
	G1_CLEANUP_2,
	G1_CODE_ROOTS_FIXUP,
	G1_CODE_ROOTS_PURGE,
	G1_CONCATENATE_LOGS,
	G1_DERIVED_POINTERS,
	G1_DISTRIBUTE_LOG_BUFFERS,
	G1_EVACUATE,
	G1_EVACUATE_OPTIONAL,
	G1_EXPAND_HEAP,
	G1_FAILURE_RECALCULATE_USED,
	G1_FAILURE_SELF_FORWARDS,
	G1_FREE_SET,
	G1_FREE_SET_SERIAL,
	G1_HUMONGOUS_CANDIDATES, /* A count, like the next two. */
	G1_HUMONGOUS_RECLAIMED,
	G1_HUMONGOUS_TOTAL,
	G1_HUMONGOUS_RECLAIM,
	G1_HUMONGOUS_REGISTER,
	G1_MERGE_OPTIONAL_ROOTS,
	G1_MERGE_ROOTS,
	G1_MERGE_THREAD_STATE,
	G1_NMETHOD_LIST_CLEANUP,
	G1_OLD_SET_CHOICE,
	G1_PRE_EVACUATE_PREPARE,
	G1_PREPARE_CONCURRENT_START,
	G1_PREPARE_FOR_MUTATOR,
	G1_PREPARE_HEAP_ROOTS,
	G1_PREPARE_MERGE,
	G1_PREPARE_OPTIONAL_MERGE,
	G1_PREPARE_TLABS,
	G1_REBUILD_FREE_LIST,
	G1_REBUILD_FREE_LIST_SERIAL,
	G1_REDIRTY_CARDS,
	G1_REFERENCES,
	G1_REGION_REGISTER,
	G1_RESIZE_TLABS,
	G1_ROOT_REGION_WAIT,
	G1_START_NEW_SET,
	G1_STRING_DEDUP,
	G1_VERIFY_AFTER,
	G1_VERIFY_BEFORE,
	G1_WEAK,
	G1_WEAK_SECONDS, /* The one in seconds. */
	G1_YOUNG_SET_CHOICE,
	/* Reference processing: its four phases, and pointers to arrays. */
	G1_RECONSIDER,
	G1_NOTIFY,
	G1_KEEP_ALIVE,
	G1_NOTIFY_PHANTOM,
	G1_RECONSIDER_SOFT_ARRAY,
	G1_NOTIFY_SOFT_ARRAY,
	G1_NOTIFY_WEAK_ARRAY,
	G1_NOTIFY_FINAL_ARRAY,
	G1_NOTIFY_TOTAL_ARRAY,
	G1_KEEP_ALIVE_ARRAY,
	G1_PHANTOM_ARRAY,
	G1_FIELDS,
};

struct release {
	u32 version;

	/* WorkerDataArray, in words. */
	u32 title_word;
	u32 items_word;
	u32 item_slots;

	/* What follows G1's pointers to arrays: its serial times, then reference processing. */
	const enum g1_field *g1_serial;
	const enum g1_field *g1_references;
	/* The kinds of young pause, by the value that G1NewTracer is given. */
	const char *const *g1_kinds;
	size_t g1_kind_count;

	/* Where CompileTask has the code's size, from its _osr_bci. 0 if it has the nmethod. */
	u32 task_code_bytes;
	/* JVMState::_method, for a release that gives InlineTree::print_inlining no caller. */
	u32 jvm_state_method;
	/* What ShenandoahPhaseTimings has for each phase between its times and its arrays. */
	u32 shenandoah_history_bytes;
};

/* The latest release that is not newer. Its G1 fields hold only if the versions are equal. */
const struct release *release_for(u32 version);
