/* What the writer and the reader of a recording agree on. See docs/recording-format.md. */
#pragma once

#include "events/event.h"

#define RECORDING_MAGIC "\x89PTR\r\n\x1a\n"
constexpr int RECORDING_VERSION = 1;

struct file_header {
	[[gnu::nonstring]] char magic[sizeof(RECORDING_MAGIC) - 1];
	__le32 version;
};

/* Followed by the next part of the file's one deflate stream, which holds whole records. */
struct chunk_header {
	__le32 stored_bytes;
	__le32 stored_crc;
	__le32 header_crc; /* Tells a damaged length from a file that was cut short. */
};

enum {
	RECORD_END = 0, /* Other records begin with their kind of definition or event. */

	CHUNK_MAX_BYTES = 16 << 20, /* Both as stored and inflated. */
	RECORDING_MAX_VALUES = 1 << 16,
};

/* A reference is one of these, or an id plus REFERENCE_LATEST. */
enum {
	REFERENCE_NONE,
	REFERENCE_LATEST, /* Most references are to the last definition, and this compresses. */
};

/* A record's shape is twice its number of fields, plus this if values follow them. */
constexpr int SHAPE_HAS_VALUES = 1;
