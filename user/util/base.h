/* What every user-space file needs. Allocation is libiberty's xmalloc family: it never fails. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <linux/types.h>
#include <sys/param.h>

#define HAVE_DECL_BASENAME 1
#define HAVE_DECL_ASPRINTF 1
#include <libiberty/libiberty.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s8 s8;
typedef __s16 s16;
typedef __s32 s32;
typedef __s64 s64;

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, format_at + 1)))

/* libiberty's own two guess the result's size, and guess wrong for %zu and %.*s. */
#define xasprintf format_new
#define xvasprintf vformat_new
char *format_new(const char *format, ...) PRINTF_LIKE(1);
char *vformat_new(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

/* Scope guards: `scoped_fd fd = open(...)`, `scoped_free char *text = xasprintf(...)`. */
static inline void drop_fd(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

static inline void drop_memory(void *pointer)
{
	free(*(void **)pointer);
}

static inline void drop_file(FILE **file)
{
	if (*file)
		fclose(*file);
}

#define scoped(drop) __attribute__((cleanup(drop)))
#define scoped_fd scoped(drop_fd) int
#define scoped_free scoped(drop_memory)
#define scoped_file scoped(drop_file) FILE

/* Moves a descriptor or pointer out of its guard. */
static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

#define take(pointer)                               \
	({                                          \
		typeof(pointer) taken_ = (pointer); \
		(pointer) = nullptr;                \
		taken_;                             \
	})

/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline int compare_u32(const void *a, const void *b)
{
	return COMPARE(*(const u32 *)a, *(const u32 *)b);
}

static inline bool text_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool text_starts(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}
