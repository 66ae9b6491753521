#include "binary/debug_file.h"

#include <lzma.h>
#include <sys/mman.h>
#include <zlib.h>

#include "util/files.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"
/* Past these, a target could make us spend any amount of time or memory. */
constexpr u64 MAX_CHECKSUMMED_BYTES = 4ULL << 30;
constexpr u32 MAX_UNPACKED_BYTES = 128U << 20;
constexpr int UNPACK_BUFFER_BYTES = 65536;

/* How to tell the right file: by its build id if both have one, else by a checksum. */
struct identity {
	const char *build_id;
	const u32 *checksum;
};

static bool has_identity(const struct elf_image *image, const struct identity *wanted)
{
	scoped_free char *build_id = elf_build_id_text(elf_build_id(image));

	if (build_id && wanted->build_id)
		return text_equal(build_id, wanted->build_id);
	return wanted->checksum && image->file.size <= MAX_CHECKSUMMED_BYTES &&
	       crc32_z(0, image->file.bytes, image->file.size) == *wanted->checksum;
}

static bool open_in(const char *root, const char *path, const struct identity *wanted,
		    struct elf_image *image)
{
	scoped_fd fd = open_regular(root, path);
	struct error ignored;

	if (fd < 0 || !elf_image_open(image, fd, path, &ignored))
		return false;
	/* A link can name the stripped file itself. */
	if ((elf_section_of_type(image, SHT_SYMTAB) || elf_section_named(image, ".debug_info") ||
	     elf_section_named(image, ".debug_str")) &&
	    has_identity(image, wanted))
		return true;
	elf_image_close(image);
	return false;
}

static bool open_path(const struct binary *binary, const char *path, const struct identity *wanted,
		      struct elf_image *image)
{
	return (binary->root && open_in(binary->root, path, wanted, image)) ||
	       open_in("/", path, wanted, image);
}

static bool open_by_build_id(const struct binary *binary, const char *build_id,
			     struct elf_image *image)
{
	if (!build_id)
		return false;

	scoped_free char *path =
		xasprintf(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", build_id, build_id + 2);

	return open_path(binary, path, &(struct identity){ build_id }, image);
}

static bool open_by_link(struct binary *binary, struct elf_image *image)
{
	/* What goes before and after the binary's directory, in the order that gdb tries. */
	static const char *const places[][2] = { { "", "" },
						 { "", ".debug/" },
						 { DEBUG_DIRECTORY, "" } };
	struct region link = binary_section(binary, ".gnu_debuglink");
	const char *name = region_string(link, 0);
	int directory_length = lbasename(binary->path) - binary->path;
	u32 checksum;

	if (strchr(name, '/') ||
	    !region_get(link, roundup(strlen(name) + 1, sizeof(checksum)), &checksum))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		scoped_free char *path = xasprintf("%s%.*s%s%s", places[i][0], directory_length,
						   binary->path, places[i][1], name);

		if (open_path(binary, path, &(struct identity){ binary->build_id, &checksum },
			      image))
			return true;
	}
	return false;
}

const struct elf_image *debug_file_of(struct binary *binary)
{
	if (first_use(&binary->loaded.debug_file) &&
	    !open_by_build_id(binary, binary->build_id, &binary->debug_file))
		open_by_link(binary, &binary->debug_file);
	return &binary->debug_file;
}

bool debug_file_open_shared(struct binary *binary, const char *name, struct region id,
			    struct elf_image *shared)
{
	scoped_free char *build_id = elf_build_id_text(id);
	/* A relative name climbs from the debug file to the directory of shared files. */
	const char *tail = strstr(name, "/.dwz/");
	scoped_free char *path =
		tail && name[0] != '/' ? concat(DEBUG_DIRECTORY, tail, nullptr) : xstrdup(name);

	return open_by_build_id(binary, build_id, shared) ||
	       open_path(binary, path, &(struct identity){ build_id }, shared);
}

static bool unpack(struct region packed, int fd)
{
	scoped(lzma_end) lzma_stream stream = { .next_in = packed.bytes, .avail_in = packed.size };
	lzma_ret status = lzma_stream_decoder(&stream, MAX_UNPACKED_BYTES, 0);
	u8 buffer[UNPACK_BUFFER_BYTES];

	while (status == LZMA_OK && stream.total_out <= MAX_UNPACKED_BYTES) {
		stream.next_out = buffer;
		stream.avail_out = sizeof(buffer);
		status = lzma_code(&stream, LZMA_FINISH);

		ssize_t size = stream.next_out - buffer;

		if (write(fd, buffer, size) != size)
			return false;
	}
	return status == LZMA_STREAM_END;
}

bool mini_debug_info_open(struct binary *binary, struct elf_image *image)
{
	struct region packed = binary_section(binary, ".gnu_debugdata");
	scoped_fd fd = packed.size ? memfd_create("gnu_debugdata", MFD_CLOEXEC) : -1;
	struct error ignored;

	return fd >= 0 && unpack(packed, fd) && elf_image_open(image, fd, binary->path, &ignored);
}
