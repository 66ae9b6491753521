/* After a walk in a JVM: sends the names of the methods that it met for the first time. */
#include "hotspot_walker.h"

/* Lines and inlined methods can only be read while they last, but waking the collector costs. */
constexpr int LEAST_WAKE_INTERVAL_NS = 2 * 1000 * 1000;

static __always_inline __u64 method_read(const void *context, __u64 address, __u32 size)
{
	__u64 number = 0;

	bpf_probe_read_user(&number, size, (void *)address);
	return number;
}

#include "hotspot_method.h"

static __always_inline void copy_names(const struct method_layout *layout,
				       struct record_java_method *copy)
{
	__u64 symbols[METHOD_PARTS];

	method_symbols(nullptr, layout, copy->method, symbols);
#pragma unroll
	for (int part = 0; part < METHOD_PARTS; part++) {
		__u64 length = method_read(nullptr, symbols[part] + layout->symbol_length, 2);

		length = length < MAX_COPIED_NAME_BYTES ? length : 0;
		barrier_var(length);
		length %= MAX_COPIED_NAME_BYTES;
		bpf_probe_read_user(copy->names[part], length,
				    (void *)symbols[part] + layout->symbol_body);
		copy->names[part][length] = 0;
	}
}

__noinline int hotspot_send_newcomer(struct walker *walker, __u64 index)
{
	if (!walker || index >= MAX_NEWCOMERS)
		return 0;

	struct hotspot_walker *vm = &walker->hotspot;
	struct record_java_method *copy = &vm->copy;
	struct java_site *site = &vm->newcomers[index];

	copy->header = walker->record.header;
	copy->header.kind = RECORD_JAVA_METHOD;
	copy->blob = 0;
	if (site->kind != SITE_METHOD) {
		copy->blob = site->base;
		copy->compile_id = site->identity;
		copy->tier = method_read(nullptr, site->base + vm->layout.blob.tier, 1);
		site->address = read_user_word(site->base + vm->layout.blob.method);
		hotspot_describe_method(walker, site);
	}
	copy->method = site->address;
	copy->identity = site->identity;
	copy_names(&vm->layout.method, copy);
	/* Without it, the collector still reads the JVM's memory. */
	return ring_send(copy, sizeof(*copy), SEND_BULK);
}

static long send_next(__u32 index, struct walker **walker)
{
	hotspot_send_newcomer(*walker, index);
	return 0;
}

__noinline int hotspot_walk_end(struct walker *walker)
{
	if (!walker || !walker->hotspot.active)
		return false;

	struct hotspot_walker *vm = &walker->hotspot;
	__u64 now_ns = walker->record.header.time_ns;
	struct walker *context = walker;

	if (vm->newcomer_count) {
		bpf_loop(vm->newcomer_count, send_next, &context, 0);
		vm->newcomer_count = 0;
		vm->has_news = true;
	}
	if (!vm->has_news || now_ns - vm->woke_ns < LEAST_WAKE_INTERVAL_NS)
		return false;
	vm->has_news = false;
	vm->woke_ns = now_ns;
	return true;
}
