#include "capture/stacks/perf_map.h"

#include <ctype.h>
#include <sys/stat.h>

#include "util/table.h"
#include "util/vec.h"

constexpr int MAX_FILE_BYTES = 256 * 1024 * 1024;
constexpr int MAX_NAME_BYTES = 1024;
constexpr int READ_BYTES = 64 * 1024;
constexpr int MIN_SIZE_BITS = 8;
constexpr int MAX_SIZE_BITS = 31;
constexpr int MAX_ENTRIES_TRIED = 512;

/*
 * Code is replaced, so entries overlap and the last one wins. Each is filed under the cell that
 * it starts in, on a grid whose cells are as large as it is: it reaches at most into the next.
 */
struct cell {
	u64 size_bits;
	u64 index;
};

struct entry {
	u64 start;
	u32 size;
	u32 name;    /* A position in `names`. */
	u32 earlier; /* The number, from 1, of the entry before it in its cell. */
};

struct perf_map {
	int fd;
	off_t position;
	bool in_long_line;
	u32 grids;	    /* A bit for each `size_bits` in use. */
	struct table cells; /* The number of each one's last entry. */
	VEC(struct entry) entries;
	VEC(char) names;
};

struct perf_map *perf_map_new(int fd)
{
	struct perf_map *map = xmalloc(sizeof(*map));

	*map = (struct perf_map){ .fd = fd, .cells = TABLE(struct cell, u32) };
	return map;
}

static void clear(struct perf_map *map)
{
	table_free(&map->cells);
	vec_free(&map->entries);
	vec_free(&map->names);
	map->position = 0;
	map->in_long_line = false;
}

void perf_map_free(struct perf_map *map)
{
	if (!map)
		return;
	clear(map);
	close(map->fd);
	free(map);
}

static void add_line(struct perf_map *map, const char *line)
{
	char *after_start, *name;
	u64 start = strtoull(line, &after_start, 16), size = strtoull(after_start, &name, 16);
	struct cell cell = { MIN_SIZE_BITS };

	if (!size || size > 1ULL << MAX_SIZE_BITS || !isblank((u8)*name))
		return;
	name += strspn(name, " \t");

	size_t length = strnlen(name, MAX_NAME_BYTES);

	while (length && isspace((u8)name[length - 1]))
		length--;
	if (!length)
		return;
	while (size > 1ULL << cell.size_bits)
		cell.size_bits++;
	cell.index = start >> cell.size_bits;
	map->grids |= 1U << cell.size_bits;

	u32 *last = table_put(&map->cells, &cell);

	vec_push(&map->entries, { start, size, map->names.count, *last });
	*last = map->entries.count;
	memcpy(vec_extend(&map->names, length + 1), name, length);
}

/* Returns how many bytes it is done with: a line that is still being written waits. */
static size_t add_lines(struct perf_map *map, char *text, size_t size)
{
	char *line = text;

	for (char *end; (end = memchr(line, '\n', text + size - line)); line = end + 1) {
		*end = '\0';
		if (!map->in_long_line)
			add_line(map, line);
		map->in_long_line = false;
	}
	if (line > text || size < READ_BYTES)
		return line - text;
	map->in_long_line = true;
	return size;
}

void perf_map_update(struct perf_map *map)
{
	struct stat status;

	if (fstat(map->fd, &status))
		return;
	if (status.st_size < map->position)
		clear(map);
	while (map->position < MIN(status.st_size, MAX_FILE_BYTES)) {
		char text[READ_BYTES];
		ssize_t size = pread(map->fd, text, sizeof(text), map->position);
		size_t done = size > 0 ? add_lines(map, text, size) : 0;

		if (!done)
			return;
		map->position += done;
	}
}

/* The number of the cell's last entry that holds the address, or 0. */
static u32 last_in_cell(const struct perf_map *map, struct cell cell, u64 address)
{
	const u32 *last = table_find(&map->cells, &cell);
	u32 number = last ? *last : 0;

	for (int tried = 0; number && tried < MAX_ENTRIES_TRIED; tried++) {
		const struct entry *entry = &map->entries.items[number - 1];

		if (address - entry->start < entry->size)
			return number;
		number = entry->earlier;
	}
	return 0;
}

const char *perf_map_name_at(const struct perf_map *map, u64 address)
{
	u32 last = 0;

	for (u64 bits = MIN_SIZE_BITS; bits <= MAX_SIZE_BITS; bits++) {
		for (u64 back = 0; back <= 1 && (map->grids >> bits & 1); back++) {
			u32 number = last_in_cell(
				map, (struct cell){ bits, (address >> bits) - back }, address);

			last = MAX(last, number);
		}
	}
	return last ? map->names.items + map->entries.items[last - 1].name : nullptr;
}
