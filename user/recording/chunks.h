/* The outer layer of a recording: its header, and compressed chunks with checksums. */
#pragma once

#include "util/error.h"

struct chunk_writer;

struct chunk_writer *chunk_writer_open(const char *path, struct error *err);
bool chunk_write(struct chunk_writer *writer, const u8 *bytes, size_t size, struct error *err);
/* Frees the writer even if it fails. */
bool chunk_writer_close(struct chunk_writer *writer, struct error *err);

enum chunk_status {
	CHUNK_READ,
	CHUNK_NONE, /* The file ends, at or within this chunk. */
	CHUNK_DAMAGED,
};

struct chunk {
	u64 offset; /* In the file. */
	const u8 *bytes;
	size_t size;
};

struct chunk_reader;

/* Checks the file's header. Borrows the file, whose name is for messages. */
struct chunk_reader *chunk_reader_open(FILE *file, const char *name, struct error *err);
/* The bytes last until the next call. */
enum chunk_status chunk_read(struct chunk_reader *reader, struct chunk *chunk);
void chunk_reader_close(struct chunk_reader *reader);
