#include "probe/plan/listing.h"

#include "probe/plan/x86_instruction.h"

constexpr int MAX_LISTED_BYTES = 4 << 20;

bool listing_read(struct listing *listing, struct binary *binary, u64 address)
{
	*listing = (struct listing){};
	if (!binary_function_range(binary, address, &listing->start, &listing->end))
		return false;

	u64 size = listing->end - listing->start;
	struct region code = binary_read(binary, listing->start, MIN(size, MAX_LISTED_BYTES));
	scoped_free bool *begins = xcalloc(code.size, sizeof(*begins));
	u64 offset = 0;

	for (u8 length; (length = instruction_length(region_from(code, offset))); offset += length)
		begins[offset] = true;
	if (offset == size)
		listing->begins = take(begins);
	return true;
}

void listing_free(struct listing *listing)
{
	free(take(listing->begins));
}
