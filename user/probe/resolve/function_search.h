/* Finds the code that runs when a function is called: its clones, versions and implementations. */
#pragma once

#include "probe/syntax/point.h"
#include "util/vec.h"

constexpr int MAX_IFUNC_CANDIDATES = 64;

struct found_function {
	char *title; /* Its phase's name, unless the user gives one. */
	u64 address;
	const struct symbol *symbol; /* The one that matched, or nullptr for a raw offset. */
	enum clone_kind clone;
	/* Another function of this title passes its calls on to this one. */
	bool continues;
	/* Completes "the function ...", if its code cannot be found. Else nullptr. */
	const char *obstacle;
};

struct found_functions {
	struct found_function *items;
	size_t count;
	size_t capacity;
};

/* For any point but USDT. The result is sorted by title, and has each address once a title. */
struct found_functions function_search(const struct point *point, struct binary *binary);
void found_functions_free(struct found_functions *found);
