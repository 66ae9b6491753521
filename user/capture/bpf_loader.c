#include "capture/bpf_loader.h"

#include <errno.h>
#include <sys/mman.h>

#include <bpf/bpf.h>
#include <linux/capability.h>

#include "front_slot.h"
#include "process/own.h"

constexpr int SCAN_BATCH = 512;

bool bpf_check_privileges(struct error *err)
{
	if (own_has_capability(CAP_SYS_ADMIN) ||
	    (own_has_capability(CAP_BPF) && own_has_capability(CAP_PERFMON)))
		return true;
	error_set(err, 0, "tracing needs root privileges, or CAP_BPF and CAP_PERFMON");
	return error_advise(err, "run it with sudo");
}

struct phasetrace_bpf *bpf_open(struct error *err)
{
	struct bpf_program *program;

	/* libbpf's messages, the verifier's log among them, are for developers. */
	if (!getenv("PHASETRACE_DEBUG"))
		libbpf_set_print(nullptr);

	struct phasetrace_bpf *bpf = phasetrace_bpf__open();

	if (!bpf) {
		error_set(err, errno, "cannot open the BPF programs");
		return nullptr;
	}
	bpf_object__for_each_program(program, bpf->obj)
		bpf_program__set_autoload(program, false);
	return bpf;
}

bool bpf_load(struct phasetrace_bpf *bpf, struct error *err)
{
	if (!phasetrace_bpf__load(bpf))
		return true;
	error_set(err, errno, "the kernel does not load our BPF programs");
	return error_advise(err, "run `phasetrace doctor`, or set PHASETRACE_DEBUG=1 for its log");
}

static size_t array_bytes(const struct bpf_map *map)
{
	return roundup(bpf_map__value_size(map), sizeof(u64)) * bpf_map__max_entries(map);
}

void *bpf_array_map(const struct bpf_map *map, struct error *err)
{
	void *memory = mmap(nullptr, array_bytes(map), PROT_READ | PROT_WRITE, MAP_SHARED,
			    bpf_map__fd(map), 0);

	if (memory != MAP_FAILED)
		return memory;
	error_set(err, errno, "cannot map the BPF array %s", bpf_map__name(map));
	return nullptr;
}

void bpf_array_unmap(const struct bpf_map *map, void *memory)
{
	if (memory)
		munmap(memory, array_bytes(map));
}

bool bpf_hash_get(const struct bpf_map *map, const void *key, void *value)
{
	return !bpf_map_lookup_elem(bpf_map__fd(map), key, value);
}

bool bpf_hash_put(const struct bpf_map *map, const void *key, const void *value)
{
	return !bpf_map_update_elem(bpf_map__fd(map), key, value, BPF_ANY);
}

void bpf_hash_delete(const struct bpf_map *map, const void *key)
{
	bpf_map_delete_elem(bpf_map__fd(map), key);
}

void bpf_hash_scan(const struct bpf_map *map,
		   bool (*visit)(void *context, const void *key, const void *value), void *context)
{
	size_t key_size = bpf_map__key_size(map), value_size = bpf_map__value_size(map);
	scoped_free u8 *keys = xmalloc(SCAN_BATCH * key_size);
	scoped_free u8 *values = xmalloc(SCAN_BATCH * value_size);
	u32 bucket = 0;

	for (int result = 0; !result;) {
		u32 count = SCAN_BATCH;

		result = bpf_map_lookup_batch(bpf_map__fd(map), &bucket, &bucket, keys, values,
					      &count, nullptr);
		/* ENOENT comes with the last batch. */
		for (u32 i = 0; (!result || result == -ENOENT) && i < count; i++)
			if (visit(context, keys + i * key_size, values + i * value_size))
				bpf_hash_delete(map, keys + i * key_size);
	}
}

void bpf_front_scan(const struct bpf_map *front,
		    bool (*visit)(void *context, const void *key, const void *value), void *context)
{
	size_t words = bpf_map__value_size(front) / sizeof(u64);
	scoped_free struct front_key *copy = xcalloc(words, sizeof(u64));
	struct error err;
	u64 *slots = bpf_array_map(front, &err);

	if (!slots)
		xmalloc_failed(array_bytes(front));
	for (u64 *slot = slots; slot < slots + bpf_map__max_entries(front) * words; slot += words) {
		u64 first = __atomic_load_n(slot, __ATOMIC_ACQUIRE);

		if (first == FRONT_FREE || first == FRONT_BEING_TAKEN)
			continue;
		/* In order, as a value's counts come before what they count. */
		for (size_t i = 0; i < words; i++)
			((u64 *)copy)[i] = __atomic_load_n(slot + i, __ATOMIC_ACQUIRE);
		if (!visit(context, copy, copy + 1))
			continue;
		memset(slot + 1, 0, (words - 1) * sizeof(u64));
		__atomic_store_n(slot, FRONT_FREE, __ATOMIC_RELEASE);
	}
	bpf_array_unmap(front, slots);
}
