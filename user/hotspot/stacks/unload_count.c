#include "hotspot/stacks/unload_count.h"

/* The largest -XX:PerfDataMemorySize. */
constexpr int MAX_COUNTERS_BYTES = 2 << 20;

/* HotSpot's PerfDataEntry, which its name follows. Tools such as jstat rely on this layout. */
struct counter_header {
	u32 entry_bytes;
	u32 name_offset;
	u32 vector_length;
	u8 type, flags, units, variability;
	u32 value_offset;
};

u64 unload_count_find(const struct vm *vm)
{
	static const char name[] = "java.cls.unloadedClasses";
	u64 start = vm_static_word(vm, "PerfMemory", "_start");
	size_t size = MIN(vm_static_word(vm, "PerfMemory", "_top") - start, MAX_COUNTERS_BYTES);
	scoped_free char *counters = xmalloc(size);
	const char *found = image_read(&vm->image, start, counters, size)
				    ? memmem(counters, size, name, sizeof(name))
				    : nullptr;
	struct counter_header header;

	if (!found)
		return 0;

	u64 entry = start + (found - counters) - sizeof(header);

	image_read(&vm->image, entry, &header, sizeof(header));
	return header.name_offset == sizeof(header) ? entry + header.value_offset : 0;
}
