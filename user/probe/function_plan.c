#include "probe/function_plan.h"

#include <Zydis/Zydis.h>

static bool decode(struct binary *binary, u64 address, ZydisDecodedInstruction *decoded)
{
	struct region code = binary_read(binary, address, ZYDIS_MAX_INSTRUCTION_LENGTH);
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return code.size && ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code.bytes,
								       code.size, decoded));
}

bool probe_kind_at(struct binary *binary, u64 address, enum probe_kind *kind)
{
	ZydisDecodedInstruction decoded;

	if (!decode(binary, address, &decoded))
		return false;
	bool emulated = decoded.meta.category == ZYDIS_CATEGORY_COND_BR ||
			(decoded.mnemonic == ZYDIS_MNEMONIC_PUSH && decoded.length <= 2) ||
			(decoded.mnemonic == ZYDIS_MNEMONIC_NOP && decoded.length == 1);

	*kind = emulated ? PROBE_EMULATED : PROBE_STEPPED;
	return true;
}

static void add_site(struct function_plan *plan, u64 address, enum probe_kind kind,
		     const struct site *template, u8 flags)
{
	struct planned_site *planned = vec_extend(&plan->sites, 1);

	*planned = (struct planned_site){ .address = address, .kind = kind, .site = *template };
	planned->site.pairing = PAIR_BY_FRAME;
	planned->site.flags = flags;
	planned->site.frame_base = REG_SP;
	planned->site.frame_offset = kind == PROBE_RETURN ? -8 : 0;
}

bool function_plan_make(struct function_plan *plan, struct binary *binary, u64 address,
			const struct site *entry, const struct site *exit,
			const struct plan_rules *rules, struct error *err)
{
	ZydisDecodedInstruction decoded;
	enum probe_kind kind;
	u64 start, end;

	*plan = (struct function_plan){};
	if (!probe_kind_at(binary, address, &kind) ||
	    !binary_function_range(binary, address, &start, &end))
		return error_set(err, 0, "cannot decode the function at %#llx", address);
	add_site(plan, address, kind, entry, rules->trampoline_harmless ? SITE_TRAMPOLINE : 0);
	plan->hits[kind] = 1;
	if (rules->trampoline_harmless) {
		add_site(plan, address, PROBE_RETURN, exit, 0);
		plan->hits[PROBE_RETURN] = 1;
		return true;
	}
	for (u64 at = address; at < end && decode(binary, at, &decoded); at += decoded.length)
		if (decoded.mnemonic == ZYDIS_MNEMONIC_RET)
			add_site(plan, at, PROBE_STEPPED, exit, 0);
	plan->hits[PROBE_STEPPED]++;
	return true;
}

size_t ifunc_candidates(struct binary *binary, u64 resolver, u64 *addresses, size_t capacity)
{
	ZydisDecodedInstruction decoded;
	size_t count = 0;
	u64 start, end;

	if (!binary_function_range(binary, resolver, &start, &end))
		return 0;
	for (u64 at = resolver; at < end && decode(binary, at, &decoded); at += decoded.length) {
		u64 target = at + decoded.length + decoded.raw.disp.value, first, last;

		if (decoded.mnemonic == ZYDIS_MNEMONIC_LEA && count < capacity &&
		    (decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE) &&
		    binary_function_range(binary, target, &first, &last) && first == target)
			addresses[count++] = target;
	}
	return count;
}
