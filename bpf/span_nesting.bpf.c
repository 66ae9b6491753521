/* Follows the chain of open spans outwards. */
#include "open_spans.h"
#include "span_maps.h"

constexpr int MAX_CHAIN = 8192;

const volatile bool has_spans;

struct search {
	struct span_key key;
	struct stack_place place;
	__u32 label;
	bool found;
};

static bool encloses(const struct search *search, const struct open_span *span)
{
	__u64 position = search->key.position;

	if (!(span->flags & SPAN_HAS_FRAME))
		return true;
	if (search->place.coming_return && position == search->place.position)
		return span->return_address == search->place.coming_return;
	return position >= search->place.position &&
	       span_frame_is_intact(span, search->place.base + position);
}

static long search_step(__u32 index, struct search *search)
{
	struct open_span *span = find_span(&search->key);

	if (!span)
		return true;
	search->found = span->start_ns &&
			(search->label ? span->label == search->label : encloses(search, span));
	if (!search->found)
		search->key = span->parent;
	return search->found;
}

static __always_inline int search_outwards(struct search *search, struct span_key *key)
{
	search->key = *key;
	bpf_loop(MAX_CHAIN, search_step, search, 0);
	*key = search->found ? search->key : (struct span_key){};
	return search->found;
}

__noinline int span_find_enclosing(struct span_key *key, const struct stack_place *place)
{
	return key && place && search_outwards(&(struct search){ .place = *place }, key);
}

__noinline int span_find_label(struct span_key *key, __u32 label)
{
	return key && search_outwards(&(struct search){ .label = label }, key);
}

__noinline int open_phases_find(__u64 sp, __u64 r14, struct open_phases *found)
{
	struct thread_state *thread = has_spans ? current_thread() : nullptr;

	if (!found)
		return 0;
	*found = (struct open_phases){};
	if (!thread)
		return 0;

	struct span_key key = { .process = thread->process, .context = r14 };
	const struct span_key *goroutine = fronted_find(&goroutines_front, &goroutines, &key);
	struct stack_place place = { .base = goroutine ? read_user_word(r14 + GOROUTINE_STACK_TOP)
						       : 0 };

	place.position = sp - place.base;
	key = goroutine ? *goroutine : thread->innermost;

	struct open_span *span =
		key.phase && span_find_enclosing(&key, &place) ? find_span(&key) : nullptr;

	if (span)
		*found = (struct open_phases){ span->nest, span->cycle };
	if (has_cycles && !found->cycle)
		found->cycle = cycle_newest(thread->process);
	return 0;
}
