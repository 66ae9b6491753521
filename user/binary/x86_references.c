/*
 * Which addresses of a file's code it refers to, other than by direct calls and short jumps. Any
 * bytes that could be such a reference count as one.
 */
#include "binary/go_layout.h"
#include "binary/internal.h"
#include "binary/x86_decode.h"

constexpr u64 MAX_SCANNED_BYTES = 1ULL << 30;
constexpr u32 GO_STRUCK_OUT = UINT32_MAX;
constexpr int MODRM_WITHOUT_REGISTER = 0xc7;
constexpr int MODRM_RIP_RELATIVE = 0x05;

struct marks {
	struct region code;
	u8 *bits;
};

static void mark(const struct marks *marks, u64 address)
{
	u64 offset = address - marks->code.address;

	if (offset < marks->code.size)
		setbit(marks->bits, offset);
}

/* A Go function jumps back to its own start once its stack has grown. */
static void mark_jump(struct binary *binary, const struct marks *marks, u64 from, u64 to)
{
	struct go_function function;

	if (to > from || !go_function_at(binary, from, &function) || function.address != to)
		mark(marks, to);
}

static void mark_jumps_and_loads(struct binary *binary, const struct marks *marks)
{
	const struct region code = marks->code;

	for (u64 at = 0; at + 1 < code.size; at++) {
		u8 first = code.bytes[at], second = code.bytes[at + 1];

		if (first == OPCODE_NEAR_JUMP)
			mark_jump(binary, marks, code.address + at, x86_near_target(code, at + 1));
		else if (x86_is_near_branch(first, second) ||
			 (first == OPCODE_LEA &&
			  (second & MODRM_WITHOUT_REGISTER) == MODRM_RIP_RELATIVE))
			mark(marks, x86_near_target(code, at + 2));
	}
}

/* Relocations, dynamic symbols and the file's entry point are among these. */
static void mark_pointers(const struct marks *marks, struct region data)
{
	u64 word;

	for (u64 at = -data.address % sizeof(word); region_get(data, at, &word); at += sizeof(word))
		mark(marks, word);
}

/* Code at a fixed address can hold a pointer in any four bytes. */
static void mark_short_pointers(const struct marks *marks, struct region data)
{
	u32 word;

	for (u64 at = 0; region_get(data, at, &word); at++)
		mark(marks, word);
}

/*
 * A Go type lists each method as offsets: of its name, its type, and then twice its code. The
 * linker strikes out one of the last three only if neither an interface nor reflection can call it.
 */
static void mark_method_offsets(const struct marks *marks, struct region data, u64 text_start)
{
	u32 words[3];

	for (u64 at = -data.address % sizeof(u32); region_get(data, at, &words); at += sizeof(u32))
		if (words[0] != GO_STRUCK_OUT && words[1] != GO_STRUCK_OUT)
			mark(marks, text_start + words[2]);
}

/* The table of functions has every function's offset, and calls none. */
static void mark_go_methods(const struct marks *marks, struct region data,
			    const struct go_table *go)
{
	u64 table_at = go->functions.address - data.address;

	if (table_at < data.size) {
		mark_method_offsets(marks, region_from(data, go_records_end(go) - data.address),
				    go->text_start);
		data.size = table_at;
	}
	mark_method_offsets(marks, data, go->text_start);
}

static u8 *find_references(struct binary *binary)
{
	const struct go_table *go = go_table_of(binary);
	struct marks marks = { binary_code(binary, 0) };
	u64 loaded_bytes = 0;

	vec_each(segment, &binary->image.segments)
		if (segment->p_type == PT_LOAD)
			loaded_bytes += elf_segment_bytes(&binary->image, segment).size;
	/* The index of calls has none that go from one segment to another. */
	if (loaded_bytes > MAX_SCANNED_BYTES || binary_code(binary, 1).size ||
	    (binary_is_go(binary) && !go))
		return nullptr;
	marks.bits = xcalloc(howmany(marks.code.size, NBBY), 1);
	mark_jumps_and_loads(binary, &marks);
	vec_each(segment, &binary->image.segments) {
		struct region data = elf_segment_bytes(&binary->image, segment);

		if (segment->p_type != PT_LOAD)
			continue;
		mark_pointers(&marks, data);
		if (binary->image.header.e_type == ET_EXEC)
			mark_short_pointers(&marks, data);
		if (go && !(segment->p_flags & PF_X))
			mark_go_methods(&marks, data, go);
	}
	return marks.bits;
}

bool binary_may_refer_to(struct binary *binary, u64 address)
{
	struct region code = binary_code(binary, 0);

	if (first_use(&binary->loaded.references))
		binary->references = find_references(binary);
	return !binary->references || address - code.address >= code.size ||
	       isset(binary->references, address - code.address);
}
