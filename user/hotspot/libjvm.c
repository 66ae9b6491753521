#include "hotspot/libjvm.h"

bool libjvm_find(struct libjvm *libjvm, const struct process *process)
{
	vec_each(mapping, &process->mappings) {
		struct object *object = mapping->object;
		struct binary *binary;
		u64 bias;

		if (!object || !text_starts(object->name, "libjvm.so"))
			continue;
		binary = object_binary(object);
		/* OpenJ9's library has the same name. */
		if (!binary || !binary_symbol_named(binary, "gHotSpotVMStructs") ||
		    !mapping_bias(mapping, &bias))
			continue;
		*libjvm = (struct libjvm){ process, object, binary, bias,
					   binary_section(binary, ".rodata") };
		return true;
	}
	return false;
}

/* Constants come from the file, which takes no system call and outlasts the process. */
static size_t read_memory(const void *context, u64 address, void *buffer, size_t size)
{
	const struct libjvm *libjvm = context;
	const struct region *constants = &libjvm->constants;
	u64 offset = address - libjvm->bias - constants->address;

	if (offset >= constants->size || size > constants->size - offset)
		return process_read(libjvm->process, address, buffer, size);
	memcpy(buffer, constants->bytes + offset, size);
	return size;
}

static u64 find_symbol(const void *context, const char *name, u64 *size)
{
	const struct libjvm *libjvm = context;
	const struct symbol *symbol = binary_symbol_named(libjvm->binary, name);

	if (!symbol)
		return 0;
	*size = symbol->size;
	return symbol->address + libjvm->bias;
}

struct image libjvm_image(const struct libjvm *libjvm)
{
	return (struct image){ read_memory, find_symbol, libjvm };
}
