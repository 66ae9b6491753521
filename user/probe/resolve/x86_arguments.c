#include "probe/resolve/x86_arguments.h"

#include "probe/syntax/name_syntax.h"

/* In DWARF's order. */
static const char *const register_names[][4] = {
	{ "rax", "eax", "ax", "al" },	   { "rdx", "edx", "dx", "dl" },
	{ "rcx", "ecx", "cx", "cl" },	   { "rbx", "ebx", "bx", "bl" },
	{ "rsi", "esi", "si", "sil" },	   { "rdi", "edi", "di", "dil" },
	{ "rbp", "ebp", "bp", "bpl" },	   { "rsp", "esp", "sp", "spl" },
	{ "r8", "r8d", "r8w", "r8b" },	   { "r9", "r9d", "r9w", "r9b" },
	{ "r10", "r10d", "r10w", "r10b" }, { "r11", "r11d", "r11w", "r11b" },
	{ "r12", "r12d", "r12w", "r12b" }, { "r13", "r13d", "r13w", "r13b" },
	{ "r14", "r14d", "r14w", "r14b" }, { "r15", "r15d", "r15w", "r15b" },
};

struct operand argument_location(enum convention convention, u32 index)
{
	static const struct {
		u32 count;
		u8 order[9];
	} passed[] = {
		[CONVENTION_C] = { 6, { REG_DI, REG_SI, REG_DX, REG_CX, REG_8, REG_9 } },
		[CONVENTION_GO] = { 9,
				    { REG_AX, REG_BX, REG_CX, REG_DI, REG_SI, REG_8, REG_9, REG_10,
				      REG_11 } },
		[CONVENTION_GO_STACK] = { 0 },
	};

	if (index < passed[convention].count)
		return (struct operand){ .base = passed[convention].order[index] };

	u32 words_above_return_address = index - passed[convention].count + 1;

	return (struct operand){ .base = REG_SP,
				 .offset = { words_above_return_address * sizeof(u64) },
				 .loads = 1 };
}

bool result_location(enum convention convention, struct operand *location)
{
	*location = (struct operand){ .base = REG_AX };
	return convention != CONVENTION_GO_STACK;
}

struct operand goroutine_location(void)
{
	return (struct operand){ .base = REG_14, .size = sizeof(u64) };
}

static bool take_register(const char **at, u8 *reg)
{
	for (size_t i = 0; i < ARRAY_SIZE(register_names); i++) {
		for (size_t width = 0; width < ARRAY_SIZE(register_names[i]); width++) {
			const char *rest = *at;

			if (take_word(&rest, "%") && take_word(&rest, register_names[i][width]) &&
			    !is_word_character(*rest)) {
				*reg = register_of_dwarf(i);
				*at = rest;
				return true;
			}
		}
	}
	return false;
}

/* Two source files can each have a static variable of the name, and the note does not say which. */
static bool find_only_symbol(struct binary *binary, const char *name, u64 *address)
{
	size_t count;
	const struct symbol *symbols = binary_symbols(binary, &count);

	*address = 0;
	for (size_t i = 0; i < count; i++) {
		if (!text_equal(symbols[i].name, name))
			continue;
		if (*address && *address != symbols[i].address)
			return false;
		*address = symbols[i].address;
	}
	return *address != 0;
}

/* A sum of numbers and at most one symbol, which is found from the probe's own address. */
static bool take_displacement(const char **at, struct binary *binary,
			      const struct usdt_probe *probe, struct operand *location)
{
	while (**at && **at != '(') {
		s64 term;

		if (!take_number(at, &term)) {
			take_word(at, "+");

			scoped_free char *name = xstrndup(*at, strcspn(*at, "+-("));
			u64 address;

			if (location->base || !find_only_symbol(binary, name, &address))
				return false;
			*at += strlen(name);
			location->base = REG_IP;
			term = address - probe->address;
		}
		location->offset[0] = (u64)location->offset[0] + term;
	}
	return true;
}

/* (BASE), (BASE,INDEX), (BASE,INDEX,SCALE) or (,INDEX,SCALE), if any. */
static bool take_address_registers(const char **at, struct operand *location)
{
	u8 base = REG_NONE;
	s64 scale = 1;

	if (take_word(at, "(%rip)"))
		return location->base == REG_IP;
	if (!take_word(at, "("))
		return true;
	take_register(at, &base);
	if (take_word(at, ",") && (!take_register(at, &location->index) ||
				   (take_word(at, ",") && !take_number(at, &scale))))
		return false;
	if (base && location->base && location->index)
		return false;
	if (base)
		*(location->base ? &location->index : &location->base) = base;
	location->scale = location->index ? scale : 0;
	return take_word(at, ")");
}

/* Such as -4@%eax, 8@$5, 8@-16(%rbp), 4@(%rax,%rdx,4) or 8@counter+8(%rip). */
static bool parse_argument(const char *at, struct binary *binary, const struct usdt_probe *probe,
			   struct operand *location)
{
	s64 size = sizeof(u64);

	if (strchr(at, '@') && (!take_number(&at, &size) || !take_word(&at, "@")))
		return false;

	u64 bytes = size < 0 ? -(u64)size : (u64)size;

	if (!bytes || bytes > sizeof(u64) || !powerof2(bytes))
		return false;
	*location = (struct operand){ .size = bytes, .is_signed = size < 0 };
	if (*at == '%')
		return take_register(&at, &location->base) && !*at;
	if (take_word(&at, "$"))
		return take_displacement(&at, binary, probe, location) && !*at;
	location->loads = 1;
	return *at && take_displacement(&at, binary, probe, location) &&
	       take_address_registers(&at, location) && !*at;
}

/* Skips that many arguments, and the spaces after them. */
static const char *skip_arguments(const char *at, u32 count)
{
	for (at += strspn(at, " "); count && *at; count--) {
		at += strcspn(at, " ");
		at += strspn(at, " ");
	}
	return at;
}

u32 usdt_argument_count(const struct usdt_probe *probe)
{
	u32 count = 0;

	for (const char *at = skip_arguments(probe->arguments, 0); *at; at = skip_arguments(at, 1))
		count++;
	return count;
}

bool usdt_argument_location(struct binary *binary, const struct usdt_probe *probe, u32 index,
			    struct operand *location)
{
	const char *start = skip_arguments(probe->arguments, index);
	scoped_free char *text = xstrndup(start, strcspn(start, " "));

	return parse_argument(text, binary, probe, location);
}
