/* Runs the steps of a walk on the live thread, with a cache of rules and of stack blocks. */
#include "stack_walker.h"
#include "walker_hooks.h"

constexpr int BLOCK_BYTES = STACK_BLOCK_WORDS * WORD_BYTES;
constexpr int NO_BLOCK = 1; /* No block has an odd address. */
constexpr int WALKERS_TRIED = 8;
constexpr int RANGE_SEARCH_STEPS = 7;
constexpr __u64 FIBONACCI_HASH = 0x9e3779b97f4a7c15ULL;

const volatile __u32 walker_count = 1;

/* User space sizes both. */
DEFINE_HASH(code_maps, __u32, struct code_map, 1);
DEFINE_HASH(rule_parts, struct rule_part_key, struct rule_part, 1);

WALK_INLINE struct stack_walk *walker_state(struct walker *walker)
{
	return &walker->progress.walk;
}

WALK_INLINE struct record_stack *walker_record(struct walker *walker)
{
	return &walker->record;
}

WALK_INLINE __u64 walker_read_memory(struct walker *walker, __u64 address)
{
	__u64 word;

	if (bpf_probe_read_user(&word, sizeof(word), (void *)address))
		walker_state(walker)->unreadable = true;
	return word;
}

WALK_INLINE bool walker_read_bytes(struct walker *walker, void *to, __u32 size, __u64 address)
{
	return !bpf_probe_read_user(to, size, (void *)address);
}

WALK_INLINE struct hotspot_walker *walker_hotspot(struct walker *walker)
{
	return &walker->hotspot;
}

/* Reading a block costs little more than reading a word, and serves a dozen frames. */
__noinline __u64 walker_read_by_block(struct walker *walker, __u64 address)
{
	__u64 start = address & -BLOCK_BYTES, block = address / BLOCK_BYTES % STACK_BLOCKS;

	if (!walker)
		return 0;
	if (address % WORD_BYTES)
		return walker_read_memory(walker, address);
	if (walker->block_address[block] != start) {
		bool failed =
			bpf_probe_read_user(walker->blocks[block], BLOCK_BYTES, (void *)start);

		walker->block_address[block] = failed ? NO_BLOCK : start;
		walker_state(walker)->unreadable |= failed;
	}
	return walker->blocks[block][address / WORD_BYTES % STACK_BLOCK_WORDS];
}

WALK_INLINE __u64 walker_read_stack(struct walker *walker, __u64 address)
{
	return walker_read_by_block(walker, address);
}

/* Where the CPU guards returns against speculation, a call costs more than the rest of a step. */
WALK_INLINE __u64 walker_read_frame(struct walker *walker, __u64 address)
{
	__u64 block = address / BLOCK_BYTES % STACK_BLOCKS;

	if (walker->block_address[block] != (address & -BLOCK_BYTES) || address % WORD_BYTES)
		return walker_read_by_block(walker, address);
	return walker->blocks[block][address / WORD_BYTES % STACK_BLOCK_WORDS];
}

WALK_INLINE const struct goroutine *walker_goroutine(struct walker *walker)
{
	walker_seek_goroutine(walker);
	return &walker_state(walker)->goroutine;
}

/* nullptr too if it has changed during this walk. */
static __always_inline const struct code_map *code_map_of(struct walker *walker)
{
	const struct code_map *map = bpf_map_lookup_elem(&code_maps, copy_of(walker->process));

	return map && map->serial == walker->record.code_serial ? map : nullptr;
}

/* The index of the last range that starts at or below pc, or else 0. */
__noinline int code_map_search(const struct code_map *map, __u64 pc)
{
	__u64 index = 0;

	for (int step = RANGE_SEARCH_STEPS - 1; map && step >= 0; step--) {
		__u64 next = index + (1 << step);

		if (next < MAX_MAPPED_CODE && next < map->count && map->ranges[next].start <= pc)
			index = next;
	}
	return index;
}

__noinline int rule_part_search(const struct rule_part *part, __u64 position,
				struct unwind_rule *rule)
{
	if (!part || !rule)
		return 0;
	for (__u64 i = 0; i < RULES_PER_PART && i < part->count && part->starts[i] <= position; i++)
		*rule = part->rules[i];
	return 0;
}

struct page_search {
	struct rule_part_key key;
	__u32 position;
	struct unwind_rule rule;
};

static long search_part(__u32 index, struct page_search *search)
{
	search->key.part = index;

	const struct rule_part *part = bpf_map_lookup_elem(&rule_parts, &search->key);
	struct unwind_rule rule = search->rule;

	if (part && search->position >= part->end)
		return 0;
	if (part)
		rule_part_search(part, search->position, &rule);
	search->rule = rule;
	return 1;
}

/* Fills in an entry of the cache, or returns why not. */
__noinline int walker_look_up(struct walker *walker, __u64 pc, struct cached_rule *entry)
{
	const struct code_map *map = walker ? code_map_of(walker) : nullptr;

	if (!map || !entry)
		return CODE_MISSED;

	__u64 index = (__u32)code_map_search(map, pc);

	barrier_var(index);
	if (index >= MAX_MAPPED_CODE)
		return CODE_MISSED;

	const struct mapped_code *range = &map->ranges[index];

	if (pc < range->start || pc >= range->end)
		return map->complete_at_pages == walker->progress.mapped_pages ? CODE_UNMAPPED
									       : CODE_MISSED;

	struct page_search search = {
		.key = { range->object, range->first_page + (pc - range->start) / CODE_PAGE_BYTES },
		.position = pc % CODE_PAGE_BYTES,
		.rule.kind = RULE_UNDESCRIBED,
	};

	if (range->kind == CODE_NATIVE) {
		bpf_loop(MAX_PARTS_PER_PAGE, search_part, &search, 0);
		if (search.rule.kind == RULE_UNDESCRIBED)
			return CODE_MISSED;
	}
	*entry = (struct cached_rule){ pc, search.rule, map->serial, range->kind,
				       range->witness_distance ? index + 1 : 0 };
	return range->kind;
}

/* A witness that is not in memory proves nothing. User space catches what this lets through. */
__noinline int walker_code_was_replaced(struct walker *walker, __u64 index)
{
	const struct code_map *map = walker ? code_map_of(walker) : nullptr;
	__u32 found;

	if (!map || index >= MAX_MAPPED_CODE)
		return true;

	const struct mapped_code *range = &map->ranges[index];

	if (!bpf_probe_read_user(&found, sizeof(found),
				 (void *)range->start + range->witness_distance))
		return found != range->witness;
	walker->record.witness_unread = true;
	return false;
}

static __always_inline bool first_sight(struct walker *walker, __u64 index)
{
	__u64 *seen = &walker->witnesses_seen[index / 64 % 2], bit = 1ULL << index % 64;
	bool first = !(*seen & bit);

	*seen |= bit;
	return first;
}

WALK_INLINE enum code_kind walker_find_code(struct walker *walker, __u64 pc,
					    struct unwind_rule *rule)
{
	struct cached_rule *entry = &walker->rules[pc * FIBONACCI_HASH >> (64 - RULE_CACHE_BITS)];

	if (entry->pc != pc || entry->code_serial != walker->record.code_serial) {
		enum code_kind kind = walker_look_up(walker, pc, entry);

		if (kind == CODE_MISSED || kind == CODE_UNMAPPED)
			return kind;
	}
	if (entry->witnessed && first_sight(walker, entry->witnessed - 1) &&
	    walker_code_was_replaced(walker, entry->witnessed - 1))
		return CODE_MISSED;
	*rule = entry->rule;
	return entry->kind;
}

#include "walk_step.h"

__noinline int walker_take(void)
{
	__u32 first = bpf_get_smp_processor_id() * WALKERS_PER_CPU;

	for (__u32 i = 0; i < WALKERS_TRIED; i++) {
		__u32 index = (first + i) % walker_count;
		struct walker *walker = array_at(&walkers, index);

		if (walker && !__sync_val_compare_and_swap(&walker->taken, 0, 1)) {
			walker->record.walker = index;
			return index;
		}
	}
	return -1;
}

static long take_step(__u32 index, struct walker **context)
{
	struct walker *walker = *context;

	if (!walker)
		return 1;
	walker->record.end = walk_step(walker);
	return walker->record.end != WALK_GOES_ON;
}

static __always_inline bool send_record(struct record_stack *record, enum urgency urgency)
{
	__u64 words = record->word_count;

	return words <= MAX_STACK_WORDS &&
	       ring_send(record,
			 __builtin_offsetof(struct record_stack, words) + words * WORD_BYTES,
			 urgency);
}

__noinline int stack_finish(struct walker *walker)
{
	if (!walker)
		return false;

	const struct code_map *map = bpf_map_lookup_elem(&code_maps, copy_of(walker->process));
	struct walker *context = walker;
	bool sent;

	walker->record.code_serial = map ? map->serial : 0;
	walker->record.witness_unread = false;
	walker->witnesses_seen[0] = walker->witnesses_seen[1] = 0;
	for (int i = 0; i < STACK_BLOCKS; i++)
		walker->block_address[i] = NO_BLOCK;
	hotspot_walk_start(walker);
	if (walker->record.end == WALK_GOES_ON)
		bpf_loop(MAX_USER_FRAMES, take_step, &context, 0);
	if (walker->record.end == WALK_GOES_ON)
		walker->record.end = STACK_TOO_DEEP;

	bool has_news = hotspot_walk_end(walker);

	/* The sooner the collector loads what was missed, the fewer copies follow. */
	if (walker->record.end == WALK_MISSED)
		sent = walker_send_copy(walker) && send_record(&walker->record, SEND_BULK_NOW);
	else
		sent = send_record(&walker->record, has_news ? SEND_BULK_NOW : SEND_BULK);
	walker->taken = 0;
	return sent;
}
