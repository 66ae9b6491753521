#include "hotspot/stacks/stubs.h"

constexpr int MAX_DESCRIPTIONS = 4096;

/* The words of a StubCodeDesc, which VMStructs leaves out. JDK 8 has one more before the range. */
enum {
	NEXT,
	GROUP,
	NAME,
	BEGIN,
	END,
	DESCRIPTION_WORDS = END + 2
};

static const char *routine_at(struct vm *vm, u64 pc)
{
	u64 next = image_word(&vm->image, image_symbol(&vm->image, "_ZN12StubCodeDesc5_listE"));
	u64 words[DESCRIPTION_WORDS];
	const u64 *range = words + (vm->version == 8);

	for (int i = 0; i < MAX_DESCRIPTIONS && image_read(&vm->image, next, words, sizeof(words));
	     i++, next = words[NEXT])
		if (pc >= range[BEGIN] && pc < range[END])
			return vm_text(vm, words[NAME]);
	return nullptr;
}

const char *stub_name(struct vm *vm, const struct hotspot_layout *layout, u64 blob, u64 pc)
{
	if (pc == layout->call_stub_return)
		return "call_stub";

	const char *name = vm_text(vm, image_word(&vm->image, blob + layout->blob.name));

	if (!name)
		return nullptr;
	if (text_equal(name, "nmethod"))
		return "static call stub";
	/* These blobs hold many routines each. */
	if (text_starts(name, "StubRoutines") || text_starts(name, "MethodHandles"))
		return routine_at(vm, pc) ?: name;
	return name;
}
