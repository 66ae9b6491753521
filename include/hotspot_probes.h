/* What BPF does at a probe in libjvm, and what it sends. User space gives the values a meaning. */
#pragma once

#include "hotspot_method_layout.h"
#include "record.h"
#include "site.h"

constexpr int JVM_MAX_SITES = 32 * 1024;
constexpr int JVM_VALUES = SITE_ARGUMENTS;
/*
 * The most bytes in one name or message, and in all that one hit copies. Recent kernels give a
 * task at most 8 KB of storage in one map, which bounds these and the next.
 */
constexpr int JVM_MAX_COPY = 1536;
constexpr int JVM_MAX_COPIES = 5 * JVM_MAX_COPY;
/* The most workers in an array, and words in the object that owns the arrays. */
constexpr int JVM_MAX_WORDS = 912;

/* What a value points at, if it has to be copied before the JVM can change or free it. */
enum jvm_copy : __u8 {
	COPY_NOTHING,
	COPY_BYTES,
	COPY_STRING,
	COPY_METHOD, /* A string for each enum method_part. */
	COPY_CI_METHOD,
};

/* Offsets in a compiler's view of a method, which names it even if its class is not loaded. */
struct ci_layout {
	__s32 method; /* In ciMethod, like the next three. */
	__s32 name;
	__s32 holder;
	__s32 signature;
	__s32 class_name;	/* In ciKlass. */
	__s32 signature_symbol; /* In ciSignature. */
	__s32 symbol;		/* In ciSymbol. */
};

/* A collector keeps its times in one object, which points at an array for each parallel phase. */
struct times_layout {
	__u64 object; /* For sites that have no value for it. 0 until user space has found it. */
	__u32 words;  /* How much of the object to copy. It begins with the worker count. */
	__u32 arrays_offset; /* Where `array_slots` words begin, of which any may be an array. */
	__u32 array_slots;
	__u32 title_word; /* In an array, like the next. */
	__u32 items_word; /* The first of `item_slots` pointers to arrays of work items. */
	__u32 item_slots;
};

/*
 * Copying G1's times would lengthen the pause. So one site only notes the object, which is its
 * first value, and another sends it when the application runs again.
 */
enum jvm_actions {
	JVM_SEND_HIT = 1,
	JVM_NOTE_TIMES = 2,
	JVM_SEND_TIMES = 4,
};

/* The `jvm_sites` map, by cookie. Its values are the site's operands from OPERAND_ARGUMENT on. */
struct jvm_site {
	struct site site;
	__u32 process;
	__u32 probe;
	__u32 actions;
	enum jvm_copy copies[JVM_VALUES];
	__u16 copy_bytes[JVM_VALUES];
	struct method_layout method;
	struct ci_layout ci;
	struct times_layout times;
};

struct record_jvm {
	struct record_header header;
	/* The JVM records that were lost before this one. What was in progress then is void. */
	__u64 losses;
};

/* RECORD_JVM_HIT. The copies follow it, in the order of the values. */
struct record_jvm_hit {
	struct record_jvm jvm;
	__u32 probe;
	__u32 unreadable; /* A bit for each value. */
	__u64 values[JVM_VALUES];
	__u16 copied_bytes[JVM_VALUES];
	__u32 padding;
};

/* RECORD_JVM_ARRAY for each array, then RECORD_JVM_TIMES for the object. The words follow it. */
struct record_jvm_words {
	struct record_jvm jvm;
	__u64 title;
	__u32 slot;
	__u32 is_items; /* It counts the work items of the array of times before it. */
};
