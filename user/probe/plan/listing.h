/* A function's bytes, decoded from its start: where its instructions begin. */
#pragma once

#include "binary/binary.h"

struct listing {
	u64 start;
	u64 end;
	/* One for each byte. nullptr if they are not all instructions, and so may hold data. */
	bool *begins;
};

/* Lists the function around an address. False, with an empty listing, if there is none. */
bool listing_read(struct listing *listing, struct binary *binary, u64 address);
void listing_free(struct listing *listing);

static inline bool listing_begins(const struct listing *listing, u64 address)
{
	return listing->begins && address >= listing->start && address < listing->end &&
	       listing->begins[address - listing->start];
}
