/* What a walk needs to know of a HotSpot JVM, what it remembers, and the frames that it sends. */
#pragma once

#include "hotspot_method_layout.h"
#include "record.h"

constexpr int MAX_JVMS = 4096;
constexpr int MAX_CODE_HEAPS = 4;
/* A CodeBlob's header, and the part of a JavaThread that we want, are read in one go. */
constexpr int WINDOW_BYTES = 512;
constexpr int WINDOW_USED_BYTES = 336;

struct code_heap {
	__u64 low;
	__u64 high;
	__u64 segment_map;
};

/* A field that locates code. Its size tells what it is relative to. */
struct code_field {
	__u16 offset;
	__u16 size; /* 8: nothing. 4: the blob. 2: the blob's code. */
};

/* Offsets in a CodeBlob, and from `compile_id` on in an nmethod. */
struct blob_layout {
	__u16 name;
	__u16 frame_words;
	__u16 frame_complete;
	__u16 compile_id;
	__u16 method;
	__u16 tier;
	__u16 original_pc;
	__u16 stubs;
	struct code_field code;
	struct code_field verified_entry;
	struct code_field deopt_handlers[2];
	__u16 block_header_bytes; /* Of the HeapBlock that precedes it. */
	__u16 block_used;
	__u32 segment_shift;
};

struct thread_layout {
	__u64 jni_functions;   /* What every JavaThread has at `jni_environment`. */
	__u64 compiler_vtable; /* Or 0. */
	__u16 from_thread_pointer;
	__u16 window; /* Where the window starts. The next seven are relative to that. */
	__u16 stack_base;
	__u16 anchor;
	__u16 jni_environment;
	__u16 state;
	__u16 unpacked_frames;
	__u16 name; /* In a NamedThread, like the next, which is 0 if there is none. */
	__u16 gc_id;
	__u16 compiler_env;
	__u16 env_task;
	__u16 task_method;
	__u16 wrapper_anchor; /* In a JavaCallWrapper. */
};

enum reference_format : __u32 {
	REFERENCES_PLAIN,
	REFERENCES_COMPRESSED,
	REFERENCES_COLOURED, /* Generational ZGC's. */
};

struct heap_layout {
	__u64 base;
	__u32 shift;
	enum reference_format format;
};

/* All zeroes if the JVM has no virtual threads, or no symbols that describe them. */
struct continuation_layout {
	__u64 return_barrier;
	__u64 entry_pc_address; /* The JVM sets it when the first continuation runs. */
	__u16 entry;		/* In a JavaThread, like the next two. */
	__u16 carrier_thread;
	__u16 virtual_thread;
	__u16 thread_id; /* In a java.lang.Thread. */
	__u16 tail;	 /* In a Continuation. The rest are in a StackChunk. */
	__u16 parent;
	__u16 sp;
	__u16 bottom;
	__u16 stack;
};

/* The `hotspot_layouts` map, by process id. An entry never changes. */
struct hotspot_layout {
	__u64 code_low;
	__u64 code_bytes;
	__u64 interpreter_low;
	__u64 interpreter_bytes;
	__u64 libjvm_low;
	__u64 libjvm_bytes;
	__u64 call_stub_return;
	__u64 safepoint_state; /* Its address, or 0. */
	__u64 collections;     /* The address of the heap's count of them. */
	__u64 unloads;	       /* That of a count which grows whenever classes are unloaded. */
	struct code_heap heaps[MAX_CODE_HEAPS];
	struct blob_layout blob;
	struct thread_layout thread;
	struct heap_layout heap;
	struct continuation_layout continuation;
	struct method_layout method;
	__u16 bytecode_size; /* In a ConstMethod, like the next. */
	__u16 bytecodes;
	__u32 bytecode_pointer_words; /* How far below an interpreted frame's base that is. */
	__u32 process;
};

enum site_kind {
	SITE_NONE,
	SITE_METHOD, /* Not code, but a Method. */
	SITE_COMPILED,
	SITE_DEOPT_HANDLER,
	SITE_STUB,
	SITE_FRAMELESS_STUB,
	SITE_ADAPTER,
	SITE_UPCALL_STUB,
};

/* How much of its frame the code has built on reaching an instruction. */
enum frame_stage {
	STAGE_BUILT,
	STAGE_ABSENT,
	STAGE_BP_PUSHED,
	STAGE_BP_UNSAVED,
};

/* What is at an address in the code cache, or in a Method. */
struct java_site {
	__u64 address;
	__u64 base; /* The blob, or the bytecodes. */
	__u32 process;
	__u32 lease;	/* When it was last seen to be true. */
	__u32 identity; /* A compile id, or method_identity(). */
	__u16 size;	/* Of the frame in words, or of the bytecodes. */
	__u8 kind : 4;
	__u8 stage : 4;
	__u8 follows_call;
};

constexpr int MAX_COPIED_NAME_BYTES = 256;

/* The names of a method that a walk has met, in case it goes before the collector can look. */
struct record_java_method {
	struct record_header header;
	__u64 method;
	__u64 blob; /* From here to `tier`: only if it was met as compiled code. */
	__u32 compile_id;
	__u32 tier;
	__u64 identity;
	char names[METHOD_PARTS][MAX_COPIED_NAME_BYTES]; /* Empty if too long. */
};

constexpr int SITE_CACHE_BITS = 10;
constexpr int MAX_NEWCOMERS = 16;

/* What outlasts a walk. */
struct hotspot_walker {
	struct hotspot_layout layout;
	__u64 woke_ns;
	__u32 collections; /* How many had begun when the walk did. */
	__u32 active;	   /* The walk is in a JVM, which `layout` describes. */
	__u16 has_news;	   /* For the collector, which has not been woken since. */
	__u16 newcomer_count;
	struct java_site newcomers[MAX_NEWCOMERS];
	struct record_java_method copy;
	union {
		__u64 u64s[WINDOW_BYTES / 8];
		__u32 u32s[WINDOW_BYTES / 4];
		__u16 u16s[WINDOW_BYTES / 2];
	} window;
	struct java_site sites[1 << SITE_CACHE_BITS];
	__u32 met[1 << SITE_CACHE_BITS]; /* Identities, each mixed with its process. */
};

/* Notes a method or an nmethod that the collector may not have named yet. */
static inline void hotspot_meet(struct hotspot_walker *vm, const struct java_site *site)
{
	__u32 tag = site->identity + vm->layout.process * 0x9e3779b9;
	__u32 *met = &vm->met[(tag ^ tag >> SITE_CACHE_BITS) % (1 << SITE_CACHE_BITS)];
	__u64 count = vm->newcomer_count;

	if (!site->identity || *met == tag || count >= MAX_NEWCOMERS)
		return;
	*met = tag;
	vm->newcomers[count] = *site;
	vm->newcomer_count = count + 1;
}

static inline __u64 window_u64(const struct hotspot_walker *vm, __u64 offset)
{
	return vm->window.u64s[offset % WINDOW_BYTES / sizeof(__u64)];
}

static inline __u32 window_u32(const struct hotspot_walker *vm, __u64 offset)
{
	return vm->window.u32s[offset % WINDOW_BYTES / sizeof(__u32)];
}

static inline __u16 window_u16(const struct hotspot_walker *vm, __u64 offset)
{
	return vm->window.u16s[offset % WINDOW_BYTES / sizeof(__u16)];
}

/* Where Java code was when it called out. */
struct java_anchor {
	__u64 sp;
	__u64 pc;
	__u64 bp;
};

/* A frame whose caller has to be found by trial. The walk comes back here if a trial fails. */
struct doubtful_frame {
	__u64 ip;
	__u64 sp;
	__u64 bp;
	__u32 skipped_words; /* Above sp, that are known to be the frame's own. */
	__u16 word_count;
	__u16 trials;
	__u8 is_calling_adapter;
	__u8 searching;
	__u8 probation; /* How many more frames must be sound before the trial stands. */
};

/* The Java side of one walk. */
struct java_walk {
	__u64 stack_base;
	struct java_anchor anchor; /* For the next stretch of Java frames. */
	__u64 continuation_entry;
	__u64 chunk; /* The StackChunk in the heap whose frames are being walked. */
	__u64 chunk_end;
	struct doubtful_frame doubt;
	__u32 unloads; /* The layout's count, when the walk began. 0 if it was not known yet. */
	__u8 among_java_frames;
	__u8 deoptimising;
};

/* What the address in a frame's word is, and the `place` in its data. */
enum java_frame_type {
	JAVA_INTERPRETED, /* The Method, and the bci. */
	JAVA_COMPILED,	  /* The pc, and its distance from the blob, as for the next four. */
	JAVA_COMPILED_LEAF,
	JAVA_COMPILED_EDGE, /* In the prologue or epilogue. */
	JAVA_DEOPTIMISED,
	JAVA_STUB,
	JAVA_FROZEN_GAP,
	JAVA_DEOPTIMISING_GAP,
	JAVA_UNLOADED, /* What is at the address may have come since. */
	/* These three are no frames. One may come first, to say what the thread works on. */
	JAVA_VIRTUAL_THREAD, /* Its id. */
	JAVA_COLLECTING,     /* The GC id. */
	JAVA_COMPILING,	     /* The Method. */
};

constexpr int JAVA_PLACE_BITS = 28;

/* A frame's one data word. */
union java_frame {
	__u64 word;
	struct {
		__u32 identity;
		__u32 place : JAVA_PLACE_BITS;
		__u32 type : 4;
	};
};

static inline __u64 java_frame_data(enum java_frame_type type, __u32 identity, __u32 place)
{
	return (__u64)type << (32 + JAVA_PLACE_BITS) |
	       (__u64)(place % (1U << JAVA_PLACE_BITS)) << 32 | identity;
}

/* For a record_stack: those of enum sample_state and enum sample_flags that the walker knows. */
enum {
	WALK_IN_JAVA = 2,
	WALK_IN_NATIVE,
	WALK_IN_VM
};
enum {
	WALK_APPROXIMATE = 1,
	WALK_SAFEPOINT_PENDING = 2,
	WALK_VM_WORKER = 4
};

/* The address in a reference that the heap or a handle holds. */
static inline __u64 heap_uncolour(const struct heap_layout *heap, __u64 reference)
{
	/* One of four bits is set, and the address begins just above it. */
	const __u64 lowest_bit = 12;
	__u64 colour = reference >> lowest_bit;

	if (heap->format != REFERENCES_COLOURED)
		return reference;
	return colour / ((colour & -colour & 0xf) * 2 ?: ~0ULL);
}

/* The object that a field refers to, given the word that starts at the field. */
static inline __u64 heap_decode(const struct heap_layout *heap, __u64 field)
{
	if (heap->format != REFERENCES_COMPRESSED)
		return heap_uncolour(heap, field);
	return (__u32)field ? heap->base + ((__u64)(__u32)field << heap->shift) : 0;
}
