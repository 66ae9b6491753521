/* The traced processes, their threads, and the code that they map. */
#pragma once

#include "binary/binary.h"
#include "util/vec.h"

/* A mapped file, shared by every process that maps it. It stays readable after it is deleted. */
struct object {
	u32 id; /* Never reused. */
	int fd; /* -1 if the file could not be opened in time. */
	char *path;
	const char *name; /* The last part of the path. */
};

/* Opens it on first use. nullptr if it is unreadable, or no ELF file. */
struct binary *object_binary(struct object *object);

/* An executable mapping. The vDSO has an object too. */
struct mapping {
	u64 start;
	u64 end;
	u64 offset;	       /* In the file. */
	struct object *object; /* nullptr for anonymous memory. */
};

struct mappings {
	struct mapping *items;
	size_t count;
	size_t capacity;
};

/* Where a thread of our command is stopped while we catch up with it. */
enum hold_point {
	HOLD_NONE,
	HOLD_FORK,
	HOLD_EXEC,
	HOLD_ASKED, /* By BPF: libraries are mapped, or the probes have to change. */
	HOLD_EXIT,  /* The process is ending. Its memory is still there. */
	HOLD_LEAVE, /* Only one thread is: the main one, or after that any. */
};

/* One program image: exec ends it and begins another. */
struct process {
	u32 id;	 /* As in BPF. Never reused. */
	u32 pid; /* In our PID namespace, like every pid and tid. */
	/* The main thread, or one that outlives it. /proc and probes need a living one. */
	u32 live_tid;
	bool launched; /* Our command, or a descendant. */
	bool kept;     /* Launched, and held at every enum hold_point. */
	bool exited;
	u64 began_ns; /* Of its fork or exec. 0 if that was before the capture. */
	enum hold_point hold;
	/* It is starting, and will be held once its libraries are mapped. */
	bool awaits_libraries;
	struct mappings mappings; /* In address order, as of the record being handled. */
	u32 mappings_version;	  /* Changes whenever they do. */
	u64 changed_ns;		  /* When the change that sources are being told of began. */
};

/* Replaces whatever the mapping overlaps. It takes over the caller's reference to the object. */
void mappings_insert(struct mappings *mappings, struct mapping mapping);
void mappings_copy(struct mappings *to, const struct mappings *from);
void mappings_free(struct mappings *mappings);

const struct mapping *process_mapping_at(const struct process *process, u64 address);

/* A file that it maps and that we could not open, or nullptr. */
const struct object *process_unopened_file(const struct process *process);

/* What to add to the addresses of a mapping's binary to get the process's. */
bool mapping_bias(const struct mapping *mapping, u64 *bias);

/* Returns how many bytes it could read. */
size_t process_read(const struct process *process, u64 address, void *buffer, size_t size);

/* How long ago it began, or UINT64_MAX if that can no longer be known. */
u64 process_age_ns(const struct process *process);

/* The pid that the process sees as its own. */
u32 process_own_pid(const struct process *process);
