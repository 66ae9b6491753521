#include "binary/x86_plt.h"

constexpr int SHORT_STUB_BYTES = 8;
constexpr int LONG_STUB_BYTES = 16;

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define BND_PREFIX "\xf2"
#define JUMP_THROUGH_RIP "\xff\x25"
#define MOVE_TO_R11D "\x41\xbb" /* mold's stubs pass their number in it. */

static bool skip(struct region *code, const char *bytes)
{
	if (code->size < strlen(bytes) || memcmp(code->bytes, bytes, strlen(bytes)) != 0)
		return false;
	*code = region_from(*code, strlen(bytes));
	return true;
}

static bool find_slot(struct region code, u64 *slot_address)
{
	s32 displacement;

	skip(&code, ENDBR64);
	if (skip(&code, MOVE_TO_R11D))
		code = region_from(code, sizeof(u32));
	skip(&code, BND_PREFIX);
	if (!skip(&code, JUMP_THROUGH_RIP) || !region_get(code, 0, &displacement))
		return false;
	*slot_address = code.address + sizeof(displacement) + displacement;
	return true;
}

void plt_visit(struct binary *binary,
	       void (*visit)(void *context, struct region stub, u64 slot_address), void *context)
{
	static const struct {
		const char *name;
		bool is_short_without_ibt;
	} sections[] = { { ".plt" }, { ".plt.sec" }, { ".plt.got", true } };

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		struct region stubs = binary_section(binary, sections[i].name), first = stubs;
		bool is_short = sections[i].is_short_without_ibt && !skip(&first, ENDBR64);
		u64 size = is_short ? SHORT_STUB_BYTES : LONG_STUB_BYTES, slot_address;

		for (; stubs.size >= size; stubs = region_from(stubs, size)) {
			if (find_slot(region_part(stubs, 0, size), &slot_address))
				visit(context, region_part(stubs, 0, size), slot_address);
		}
	}
}
