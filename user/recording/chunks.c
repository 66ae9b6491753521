#include "recording/chunks.h"

#include <endian.h>
#include <errno.h>
#include <sys/stat.h>

#define ZLIB_CONST
#include <zlib.h>

#include "recording/layout.h"
#include "util/user_file.h"
#include "util/vec.h"

constexpr int RAW_DEFLATE = -MAX_WBITS;
constexpr int SYNC_MARKER_BYTES = 16; /* More than a flush adds to deflateBound(). */
constexpr int INFLATE_STEP_BYTES = 128 << 10;
constexpr int PRIVATE_MODE = 0600;

struct chunk_writer {
	char *path;
	int fd;
	bool begun;
	z_stream deflater;
	VEC(u8) stored;
};

struct chunk_reader {
	FILE *file;
	u64 offset;
	z_stream inflater;
	VEC(u8) stored, inflated;
};

static u32 header_crc(const struct chunk_header *header)
{
	return crc32(0, (const u8 *)header, offsetof(struct chunk_header, header_crc));
}

struct chunk_writer *chunk_writer_open(const char *path, struct error *err)
{
	int fd = user_file_open(path, PRIVATE_MODE, err);

	if (fd < 0)
		return nullptr;

	struct chunk_writer *writer = xcalloc(1, sizeof(*writer));

	writer->path = xstrdup(path);
	writer->fd = fd;
	if (deflateInit2(&writer->deflater, Z_BEST_SPEED, Z_DEFLATED, RAW_DEFLATE, MAX_MEM_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		xmalloc_failed(sizeof(z_stream));
	return writer;
}

static bool write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, (u8 *)bytes + done, size - done));

		if (written < 0)
			return false;
		done += written;
	}
	return true;
}

static bool begin_file(int fd)
{
	struct file_header header = { RECORDING_MAGIC, htole32(RECORDING_VERSION) };
	struct stat status;

	/* A file that was there already may be readable by all. Not every file system has modes. */
	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		fchmod(fd, PRIVATE_MODE);
	return user_file_clear(fd) && write_all(fd, &header, sizeof(header));
}

bool chunk_write(struct chunk_writer *writer, const u8 *bytes, size_t size, struct error *err)
{
	z_stream *deflater = &writer->deflater;
	size_t room = deflateBound(deflater, size) + SYNC_MARKER_BYTES;
	struct chunk_header header;

	if (room > CHUNK_MAX_BYTES)
		return error_set(err, EMSGSIZE, "cannot write an event to %s", writer->path);
	vec_reserve(&writer->stored, sizeof(header) + room);

	u8 *payload = writer->stored.items + sizeof(header);

	deflater->next_in = bytes;
	deflater->avail_in = size;
	deflater->next_out = payload;
	deflater->avail_out = room;
	deflate(deflater, Z_SYNC_FLUSH);

	size_t stored = room - deflater->avail_out;

	header.stored_bytes = htole32(stored);
	header.stored_crc = htole32(crc32(0, payload, stored));
	header.header_crc = htole32(header_crc(&header));
	memcpy(writer->stored.items, &header, sizeof(header));
	if (!(writer->begun || begin_file(writer->fd)) ||
	    !write_all(writer->fd, writer->stored.items, sizeof(header) + stored))
		return error_set(err, errno, "cannot write %s", writer->path);
	writer->begun = true;
	return true;
}

bool chunk_writer_close(struct chunk_writer *writer, struct error *err)
{
	bool ok = close(writer->fd) == 0 || error_set(err, errno, "cannot write %s", writer->path);

	deflateEnd(&writer->deflater);
	vec_free(&writer->stored);
	free(writer->path);
	free(writer);
	return ok;
}

static bool check_file_header(FILE *file, const char *name, struct error *err)
{
	struct file_header header;
	size_t size = fread(&header, 1, sizeof(header), file);

	if (ferror(file))
		return error_set(err, errno, "cannot read %s", name);
	if (size < sizeof(header) ||
	    memcmp(header.magic, RECORDING_MAGIC, sizeof(header.magic)) != 0) {
		error_set(err, 0, "%s is %s", name, size ? "not a phasetrace recording" : "empty");
		return error_advise(err, "make a recording with -w FILE");
	}
	if (le32toh(header.version) != RECORDING_VERSION) {
		error_set(err, 0, "%s has format version %u, and this phasetrace reads %u", name,
			  le32toh(header.version), RECORDING_VERSION);
		return error_advise(err, "read it with the release that wrote it");
	}
	return true;
}

struct chunk_reader *chunk_reader_open(FILE *file, const char *name, struct error *err)
{
	if (!check_file_header(file, name, err))
		return nullptr;

	struct chunk_reader *reader = xcalloc(1, sizeof(*reader));

	reader->file = file;
	reader->offset = sizeof(struct file_header);
	if (inflateInit2(&reader->inflater, RAW_DEFLATE) != Z_OK)
		xmalloc_failed(sizeof(z_stream));
	return reader;
}

/* After a power cut, a file can end in zeroes where its last writes should have been. */
static enum chunk_status judge_bad_bytes(FILE *file, const void *bytes, size_t size)
{
	int next = size ? ((const u8 *)bytes)[size - 1] : EOF;
	size_t zeroes = 0;

	for (; next == 0; zeroes++)
		next = getc_unlocked(file);
	return zeroes > 1 && next == EOF ? CHUNK_NONE : CHUNK_DAMAGED;
}

static bool inflate_stored(struct chunk_reader *reader, size_t stored)
{
	z_stream *inflater = &reader->inflater;
	size_t size = 0;

	inflater->next_in = reader->stored.items;
	inflater->avail_in = stored;
	do {
		vec_reserve(&reader->inflated, size + INFLATE_STEP_BYTES);
		inflater->next_out = reader->inflated.items + size;
		inflater->avail_out = INFLATE_STEP_BYTES;

		int status = inflate(inflater, Z_SYNC_FLUSH);

		size += INFLATE_STEP_BYTES - inflater->avail_out;
		/* Z_BUF_ERROR only says that the last step had already taken everything. */
		if ((status != Z_OK && status != Z_BUF_ERROR) || size > CHUNK_MAX_BYTES)
			return false;
	} while (!inflater->avail_out);
	reader->inflated.count = size;
	return true;
}

enum chunk_status chunk_read(struct chunk_reader *reader, struct chunk *chunk)
{
	struct chunk_header header;

	chunk->offset = reader->offset;
	if (fread(&header, sizeof(header), 1, reader->file) != 1)
		return CHUNK_NONE;

	size_t stored = le32toh(header.stored_bytes);

	if (le32toh(header.header_crc) != header_crc(&header) || stored > CHUNK_MAX_BYTES)
		return judge_bad_bytes(reader->file, &header, sizeof(header));
	vec_reserve(&reader->stored, stored);
	if (fread(reader->stored.items, 1, stored, reader->file) != stored)
		return CHUNK_NONE;
	if (le32toh(header.stored_crc) != crc32(0, reader->stored.items, stored))
		return judge_bad_bytes(reader->file, reader->stored.items, stored);
	if (!inflate_stored(reader, stored))
		return CHUNK_DAMAGED;
	reader->offset += sizeof(header) + stored;
	chunk->bytes = reader->inflated.items;
	chunk->size = reader->inflated.count;
	return CHUNK_READ;
}

void chunk_reader_close(struct chunk_reader *reader)
{
	inflateEnd(&reader->inflater);
	vec_free(&reader->stored);
	vec_free(&reader->inflated);
	free(reader);
}
