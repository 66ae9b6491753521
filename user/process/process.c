#include "process/process.h"

#include <sys/uio.h>

#include "process/proc_fs.h"
#include "util/clock.h"
#include "util/sorted.h"

/* The index of the first mapping that ends after the address. */
static size_t first_after(const struct mappings *mappings, u64 address)
{
	return count_leading(mappings->count, i, mappings->items[i].end <= address);
}

void mappings_insert(struct mappings *mappings, struct mapping mapping)
{
	size_t first = first_after(mappings, mapping.start), last = first;
	struct mapping pieces[3];
	size_t count = 0;

	while (last < mappings->count && mappings->items[last].start < mapping.end)
		last++;
	if (first < last && mappings->items[first].start < mapping.start) {
		pieces[count] = mappings->items[first];
		pieces[count].end = mapping.start;
		object_hold(pieces[count++].object);
	}
	pieces[count++] = mapping;
	if (first < last && mappings->items[last - 1].end > mapping.end) {
		pieces[count] = mappings->items[last - 1];
		pieces[count].offset += mapping.end - pieces[count].start;
		pieces[count].start = mapping.end;
		object_hold(pieces[count++].object);
	}
	for (size_t i = first; i < last; i++)
		object_release(mappings->items[i].object);

	size_t later = mappings->count - last;

	mappings->count = first + count + later;
	vec_reserve(mappings, mappings->count);
	memmove(mappings->items + first + count, mappings->items + last, later * sizeof(mapping));
	memcpy(mappings->items + first, pieces, count * sizeof(mapping));
}

void mappings_copy(struct mappings *to, const struct mappings *from)
{
	vec_each(mapping, from) {
		object_hold(mapping->object);
		mappings_insert(to, *mapping);
	}
}

void mappings_free(struct mappings *mappings)
{
	vec_each(mapping, mappings)
		object_release(mapping->object);
	vec_free(mappings);
}

const struct mapping *process_mapping_at(const struct process *process, u64 address)
{
	const struct mappings *mappings = &process->mappings;
	size_t index = first_after(mappings, address);

	if (index == mappings->count || mappings->items[index].start > address)
		return nullptr;
	return &mappings->items[index];
}

const struct object *process_unopened_file(const struct process *process)
{
	vec_each(mapping, &process->mappings) {
		const struct object *object = mapping->object;

		if (object && object->fd < 0 && object->path[0] == '/' &&
		    !text_starts(object->path, "/dev/zero"))
			return object;
	}
	return nullptr;
}

bool mapping_bias(const struct mapping *mapping, u64 *bias)
{
	struct binary *binary = mapping->object ? object_binary(mapping->object) : nullptr;
	struct region code;
	u64 offset;

	/* A mapping is whole pages, so it may begin with the end of another segment. */
	for (size_t i = 0; binary && (code = binary_code(binary, i)).size; i++) {
		if (binary_offset_of_address(binary, code.address, &offset) &&
		    offset < mapping->offset + (mapping->end - mapping->start) &&
		    mapping->offset < offset + code.size) {
			*bias = (mapping->start - mapping->offset) - (code.address - offset);
			return true;
		}
	}
	return false;
}

size_t process_read(const struct process *process, u64 address, void *buffer, size_t size)
{
	struct iovec ours = { buffer, size }, theirs = { (void *)address, size };
	/* After an exit the pid may be another program's. */
	ssize_t copied =
		process->exited ? 0 : process_vm_readv(process->live_tid, &ours, 1, &theirs, 1, 0);

	return MAX(copied, 0);
}

u64 process_age_ns(const struct process *process)
{
	if (process->began_ns)
		return clock_now_ns() - process->began_ns;
	return process->exited ? UINT64_MAX : proc_age_ns(process->pid);
}

u32 process_own_pid(const struct process *process)
{
	return proc_status_number(process->pid, "NStgid", 10) ?: process->pid;
}
