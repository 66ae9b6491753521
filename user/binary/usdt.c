#include "binary/usdt.h"

#include "binary/elf_image.h"

constexpr int NOTE_TYPE = 3;

struct usdt_reader usdt_read(struct binary *binary)
{
	return (struct usdt_reader){ binary, binary_section(binary, ".note.stapsdt"),
				     binary_section(binary, ".stapsdt.base").address };
}

static const char *take_string(struct region *rest)
{
	const char *text = region_string(*rest, 0);

	*rest = region_from(*rest, strlen(text) + 1);
	return text;
}

bool usdt_next(struct usdt_reader *reader, struct usdt_probe *probe)
{
	struct {
		u64 address, base, semaphore;
	} head;
	struct region note;

	while (elf_next_note(&reader->notes, "stapsdt", NOTE_TYPE, &note)) {
		if (!region_get(note, 0, &head))
			continue;

		/* Tools that move a linked file leave the notes as they were. */
		u64 shift = reader->base && head.base ? reader->base - head.base : 0;

		note = region_from(note, sizeof(head));
		probe->address = head.address + shift;
		probe->semaphore = head.semaphore ? head.semaphore + shift : 0;
		probe->provider = take_string(&note);
		probe->name = take_string(&note);
		probe->arguments = take_string(&note);
		/* The note of code that the linker discarded points nowhere. */
		if (binary_holds_code(reader->binary, probe->address))
			return true;
	}
	return false;
}
