/* Copies names and messages at the probe: later, their class may be unloaded or the JVM gone. */
#include "hotspot_records.h"

constexpr int PAGE_BYTES = 4096;

struct hit_buffer {
	struct record_jvm_hit hit;
	__u8 copies[JVM_MAX_COPIES];
	__u64 used;
};

DEFINE_THREAD_SCRATCH(jvm_hit_buffers, struct hit_buffer);

/* It faults pages in: the JVM need not have touched what it maps from its class data archive. */
static __always_inline __u64 method_read(const void *context, __u64 address, __u32 size)
{
	__u64 value = 0;

	bpf_copy_from_user(&value, size, (void *)address);
	return value;
}

#include "hotspot_method.h"

static __always_inline __u64 word_at(__u64 address)
{
	return method_read(nullptr, address, sizeof(__u64));
}

/* Room for JVM_MAX_COPY bytes, or nullptr. */
static __always_inline __u8 *spare_room(struct hit_buffer *buffer)
{
	__u64 used = buffer->used;

	if (used > JVM_MAX_COPIES - JVM_MAX_COPY)
		return nullptr;
	/* Else clang adds before it compares, which the verifier refuses. */
	barrier_var(used);
	return buffer->copies + used;
}

__noinline int jvm_append_bytes(struct hit_buffer *buffer, __u64 address, __u64 size)
{
	__u8 *room = buffer ? spare_room(buffer) : nullptr;

	if (room && size <= JVM_MAX_COPY && !bpf_copy_from_user(room, size, (void *)address))
		buffer->used += size;
	return 0;
}

__noinline int jvm_append_string(struct hit_buffer *buffer, __u64 address)
{
	__u8 *room = buffer ? spare_room(buffer) : nullptr;

	if (!room || !address)
		return 0;

	long size = bpf_probe_read_user_str(room, JVM_MAX_COPY, (void *)address);

	/* That helper takes no page faults, so take them for it. */
	if (size < 0) {
		method_read(nullptr, address, 1);
		method_read(nullptr, (address | (PAGE_BYTES - 1)) + 1, 1);
		size = bpf_probe_read_user_str(room, JVM_MAX_COPY, (void *)address);
	}
	if (size > 0)
		buffer->used += size;
	return 0;
}

__noinline int jvm_append_symbol(struct hit_buffer *buffer, const struct method_layout *layout,
				 __u64 symbol)
{
	__u8 *room = buffer ? spare_room(buffer) : nullptr;

	if (!room || !layout)
		return 0;

	__u64 length = method_read(nullptr, symbol + layout->symbol_length, sizeof(__u16));

	if (length >= JVM_MAX_COPY)
		length = JVM_MAX_COPY - 1;
	if (bpf_copy_from_user(room, length, (void *)(symbol + layout->symbol_body)))
		return 0;
	room[length] = 0;
	buffer->used += length + 1;
	return 0;
}

static __always_inline void ci_symbols(const struct ci_layout *ci, __u64 ci_method,
				       __u64 symbols[METHOD_PARTS])
{
	__u64 class_name = word_at(word_at(ci_method + ci->holder) + ci->class_name);
	__u64 descriptor = word_at(word_at(ci_method + ci->signature) + ci->signature_symbol);

	symbols[METHOD_CLASS] = word_at(class_name + ci->symbol);
	symbols[METHOD_NAME] = word_at(word_at(ci_method + ci->name) + ci->symbol);
	symbols[METHOD_DESCRIPTOR] = word_at(descriptor + ci->symbol);
}

__noinline int jvm_append_method(struct hit_buffer *buffer, const struct jvm_site *site,
				 __u64 address, int is_ci_method)
{
	__u64 symbols[METHOD_PARTS];

	if (!site)
		return 0;

	__u64 method = is_ci_method ? word_at(address + site->ci.method) : address;

	if (method)
		method_symbols(nullptr, &site->method, method, symbols);
	else
		ci_symbols(&site->ci, address, symbols);
	for (int part = 0; part < METHOD_PARTS; part++)
		jvm_append_symbol(buffer, &site->method, symbols[part]);
	return 0;
}

__noinline int jvm_append_copy(struct hit_buffer *buffer, const struct jvm_site *site, __u64 index)
{
	if (!buffer || !site || index >= JVM_VALUES)
		return 0;

	__u64 address = buffer->hit.values[index], before = buffer->used;
	__u8 copy = site->copies[index];

	if (!address)
		return 0;
	if (copy == COPY_BYTES)
		jvm_append_bytes(buffer, address, site->copy_bytes[index]);
	else if (copy == COPY_STRING)
		jvm_append_string(buffer, address);
	else if (copy != COPY_NOTHING)
		jvm_append_method(buffer, site, address, copy == COPY_CI_METHOD);
	buffer->hit.copied_bytes[index] = buffer->used - before;
	return 0;
}

__noinline int jvm_send_with_copies(const struct jvm_site *site, const struct record_jvm_hit *hit)
{
	struct hit_buffer *buffer = jvm_scratch(&jvm_hit_buffers);

	if (!buffer || !hit)
		return 0;
	buffer->hit = *hit;
	buffer->used = 0;
	for (__u32 i = 0; i < JVM_VALUES; i++)
		jvm_append_copy(buffer, site, i);

	__u64 used = buffer->used;

	if (used <= JVM_MAX_COPIES)
		jvm_send(&buffer->hit.jvm, sizeof(buffer->hit) + used, SEND_BULK);
	return 0;
}
