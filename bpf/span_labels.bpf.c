/* Numbers the names and nests that only show at run time. User space looks the numbers up. */
#include "operand.h"
#include "span_maps.h"

DEFINE_HASH(labels, struct label_key, __u32, 1);
DEFINE_HASH(label_keys, __u32, struct label_key, 1);
DEFINE_HASH(nests, struct nest_key, __u32, 1);
DEFINE_HASH(nest_keys, __u32, struct nest_key, 1);

/* A key does not fit in what is left of the 512 bytes of stack that a call chain shares. */
DEFINE_THREAD_SCRATCH(label_drafts, struct label_key);

__u32 numbers_used;
/* Spans that were counted under a plainer name or nest, because a map was full. */
__u64 unlabelled_spans;
__u64 unnested_spans;

/* 0 if the maps are full. */
static __always_inline __u32 number_of(void *numbers, void *keys, const void *key)
{
	__u32 *known = bpf_map_lookup_elem(numbers, key);

	if (known)
		return *known;

	__u32 number = MAX_PHASES + __sync_fetch_and_add(&numbers_used, 1) % (1U << 30);

	if (bpf_map_update_elem(keys, &number, key, BPF_NOEXIST))
		return 0;
	if (!bpf_map_update_elem(numbers, key, &number, BPF_NOEXIST))
		return number;
	/* Another thread was first. */
	bpf_map_delete_elem(keys, &number);
	known = bpf_map_lookup_elem(numbers, key);
	return known ? *known : 0;
}

static __always_inline bool read_name(const struct site *site, char *text)
{
	__u64 address = 0, size = 0;

	if (!site_read(site, OPERAND_NAME, &address))
		return false;
	if (site_read(site, OPERAND_NAME_SIZE, &size)) {
		if (size > LABEL_BYTES - 1)
			size = LABEL_BYTES - 1;
		/* Keeps the bound on the register that the verifier sees. */
		barrier_var(size);
		return !bpf_copy_from_user(text, size, (void *)address);
	}
	if (bpf_probe_read_user_str(text, LABEL_BYTES, (void *)address) > 0)
		return true;
	/* The target has not touched the string yet, and only a plain copy faults pages in. */
	bpf_copy_from_user(text, 1, (void *)address + LABEL_BYTES - 1);
	bpf_copy_from_user(text, 1, (void *)address);
	return bpf_probe_read_user_str(text, LABEL_BYTES, (void *)address) > 0;
}

static __always_inline void draft_label(struct label_key *key, const struct site *site, __u32 label)
{
	const struct label_key *earlier = bpf_map_lookup_elem(&label_keys, &label);

	if (earlier)
		bpf_probe_read_kernel(key, sizeof(*key), earlier);
	else
		__builtin_memset(key, 0, sizeof(*key));
	key->phase = site->phase;
	if (site_has(site, OPERAND_NAME))
		key->has_text = read_name(site, key->text);
	if (site_has(site, OPERAND_GROUP)) {
		key->has_group = site_read(site, OPERAND_GROUP, &key->group);
		key->group_is_signed = site->operands[OPERAND_GROUP].is_signed;
	}
}

/* `label` is what the span has so far: a name from its entry can gain a group at its exit. */
__noinline int label_at(const struct site *site, __u32 label)
{
	if (!site)
		return label;

	struct label_key *key = bpf_task_storage_get(&label_drafts, bpf_get_current_task_btf(),
						     nullptr, BPF_LOCAL_STORAGE_GET_F_CREATE);
	__u32 number = 0;

	if (key) {
		draft_label(key, site, label);
		number = number_of(&labels, &label_keys, key);
	}
	if (!number)
		__sync_fetch_and_add(&unlabelled_spans, 1);
	return number ?: label;
}

__noinline int nest_inside(__u32 parent, __u32 label)
{
	__u32 number =
		parent ? number_of(&nests, &nest_keys, &(struct nest_key){ parent, label }) : label;

	if (!number)
		__sync_fetch_and_add(&unnested_spans, 1);
	return number ?: label;
}
