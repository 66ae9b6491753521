#include "capture/stacks/perf_event_names.h"

#include <linux/perf_event.h>

constexpr int CACHE_OPERATION_SHIFT = 8;
constexpr int CACHE_RESULT_SHIFT = 16;
constexpr int MAX_RAW_DIGITS = 16;

#define SOFTWARE(name, event)                                     \
	{                                                         \
		name,                                             \
		{                                                 \
			PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##event \
		}                                                 \
	}
#define HARDWARE(name, event)                                     \
	{                                                         \
		name,                                             \
		{                                                 \
			PERF_TYPE_HARDWARE, PERF_COUNT_HW_##event \
		}                                                 \
	}

static const struct {
	const char *name;
	struct perf_event_kind kind;
} named_events[] = {
	SOFTWARE("cpu-clock", CPU_CLOCK),
	SOFTWARE("task-clock", TASK_CLOCK),
	SOFTWARE("page-faults", PAGE_FAULTS),
	SOFTWARE("faults", PAGE_FAULTS),
	SOFTWARE("minor-faults", PAGE_FAULTS_MIN),
	SOFTWARE("major-faults", PAGE_FAULTS_MAJ),
	SOFTWARE("context-switches", CONTEXT_SWITCHES),
	SOFTWARE("cs", CONTEXT_SWITCHES),
	SOFTWARE("cpu-migrations", CPU_MIGRATIONS),
	SOFTWARE("migrations", CPU_MIGRATIONS),
	SOFTWARE("alignment-faults", ALIGNMENT_FAULTS),
	SOFTWARE("emulation-faults", EMULATION_FAULTS),
	HARDWARE("cycles", CPU_CYCLES),
	HARDWARE("cpu-cycles", CPU_CYCLES),
	HARDWARE("instructions", INSTRUCTIONS),
	HARDWARE("cache-references", CACHE_REFERENCES),
	HARDWARE("cache-misses", CACHE_MISSES),
	HARDWARE("branches", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-instructions", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-misses", BRANCH_MISSES),
	HARDWARE("bus-cycles", BUS_CYCLES),
	HARDWARE("ref-cycles", REF_CPU_CYCLES),
	HARDWARE("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND),
	HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND),
};

/* Such as "LLC-load-misses". */
static bool parse_cache_event(const char *name, struct perf_event_kind *kind)
{
	/* In the order of the kernel's enums: caches, and operations with their two results. */
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
					      "iTLB",	   "branch",	"node" };
	static const char *const outcomes[] = {
		"-loads",	 "-load-misses", "-stores",
		"-store-misses", "-prefetches",	 "-prefetch-misses"
	};

	for (u64 cache = 0; cache < ARRAY_SIZE(caches); cache++) {
		for (u64 i = 0; i < ARRAY_SIZE(outcomes) && text_starts(name, caches[cache]); i++) {
			if (!text_equal(name + strlen(caches[cache]), outcomes[i]))
				continue;
			kind->type = PERF_TYPE_HW_CACHE;
			kind->config = cache | i / 2 << CACHE_OPERATION_SHIFT |
				       i % 2 << CACHE_RESULT_SHIFT;
			return true;
		}
	}
	return false;
}

/* Such as "r01a2". */
static bool parse_raw_event(const char *name, struct perf_event_kind *kind)
{
	size_t digits = *name == 'r' ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;

	if (!digits || digits > MAX_RAW_DIGITS || name[1 + digits])
		return false;
	*kind = (struct perf_event_kind){ PERF_TYPE_RAW, strtoull(name + 1, nullptr, 16) };
	return true;
}

bool perf_event_kind_parse(const char *name, struct perf_event_kind *kind, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(named_events); i++) {
		if (text_equal(name, named_events[i].name)) {
			*kind = named_events[i].kind;
			return true;
		}
	}
	if (parse_cache_event(name, kind) || parse_raw_event(name, kind))
		return true;
	error_set(err, 0, "there is no perf event named '%s'", name);
	return error_advise(err, "try cpu-clock, page-faults, context-switches, cycles, "
				 "instructions, cache-misses, LLC-load-misses or a raw rNNNN");
}
