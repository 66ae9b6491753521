/* What every BPF file needs: the ring buffer, and the state of the current thread. */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "tracee.h"

/* A map in a header is __weak, so that the linker makes one of it. */
#define DEFINE_HASH(name, key_type, value_type, entries) \
	struct {                                         \
		__uint(type, BPF_MAP_TYPE_HASH);         \
		__uint(map_flags, BPF_F_NO_PREALLOC);    \
		__uint(max_entries, entries);            \
		__type(key, key_type);                   \
		__type(value, value_type);               \
	} name __weak SEC(".maps")

/* User space maps these into its own memory. */
#define DEFINE_ARRAY(name, value_type, entries)    \
	struct {                                   \
		__uint(type, BPF_MAP_TYPE_ARRAY);  \
		__uint(map_flags, BPF_F_MMAPABLE); \
		__uint(max_entries, entries);      \
		__type(key, __u32);                \
		__type(value, value_type);         \
	} name __weak SEC(".maps")

/* Scratch memory for programs that cannot be preempted. Uprobe programs can. */
#define DEFINE_SCRATCH(name, value_type)                 \
	struct {                                         \
		__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY); \
		__uint(max_entries, 1);                  \
		__type(key, __u32);                      \
		__type(value, value_type);               \
	} name __weak SEC(".maps")

/* Memory of the thread's own, as a program that faults pages in can be preempted. */
#define DEFINE_THREAD_SCRATCH(name, value_type)          \
	struct {                                         \
		__uint(type, BPF_MAP_TYPE_TASK_STORAGE); \
		__uint(map_flags, BPF_F_NO_PREALLOC);    \
		__type(key, int);                        \
		__type(value, value_type);               \
	} name SEC(".maps")

/* Linux 6.1 takes no map key from memory that a global function was passed, but does a copy. */
#define copy_of(key) ((const typeof(key)[]){ key })

/* 0 if it cannot be read. */
static __always_inline __u64 read_user_word(__u64 address)
{
	__u64 word = 0;

	bpf_probe_read_user(&word, sizeof(word), (void *)address);
	return word;
}

static __always_inline void *array_at(void *array, __u32 index)
{
	return bpf_map_lookup_elem(array, &index);
}

/* Finds the key's value, or adds it as zeroes. nullptr if the map is full. */
static __always_inline void *hash_find_or_add(void *map, const void *key)
{
	static const char zeroes[512];
	void *value = bpf_map_lookup_elem(map, key);

	if (value)
		return value;
	bpf_map_update_elem(map, key, zeroes, BPF_NOEXIST);
	return bpf_map_lookup_elem(map, key);
}

#include "ring.h"
#include "current_thread.h"
