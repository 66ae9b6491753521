#include "hotspot/sites.h"

#include "hotspot/x86_calls.h"
#include "probe/function_plan.h"
#include "probe/resolve/x86_links.h"

#define CLONE_INFIX ".part."

struct placing {
	struct jvm *jvm;
	const struct libjvm *libjvm;
	struct plan_rules rules;
	struct placed_sites sites;
	struct calls calls;
	bool skips_idle_callers;
};

static void set_operand(struct site *site, enum operand_use use, struct operand operand)
{
	site->operands[use] = operand;
	site->operand_mask |= (operand.size != 0) << use;
}

static struct site template_of(const struct probe *probe)
{
	struct site site = { .role = probe->place == AT_EXIT ? SITE_EXIT : SITE_ENTER,
			     .comparison = COMPARE_EQUAL,
			     .compared_with = probe->wanted };

	set_operand(&site, OPERAND_FILTER, probe->filter);
	for (size_t i = 0; i < JVM_VALUES; i++)
		set_operand(&site, OPERAND_ARGUMENT + i, probe->values[i].operand);
	return site;
}

static void add_site(struct placing *placing, const struct probe *probe, u64 address,
		     const struct site *site)
{
	const struct jvm *jvm = placing->jvm;
	struct placed_site *placed = vec_extend(&placing->sites, 1);

	placed->address = address;
	placed->site = (struct jvm_site){
		.site = *site,
		.process = placing->libjvm->process->id,
		.probe = probe - jvm->probes.items,
		.actions = probe->times_actions | (probe->handle ? JVM_SEND_HIT : 0),
		.method = jvm->method_layout,
		.ci = jvm->ci_layout,
		.times = jvm->times_layout,
	};
	for (size_t i = 0; i < JVM_VALUES; i++) {
		placed->site.copies[i] = probe->values[i].copy;
		placed->site.copy_bytes[i] = probe->values[i].copy_bytes;
	}
}

static bool takes_probe(const struct placing *placing, u64 address)
{
	struct binary *binary = placing->libjvm->binary;
	enum probe_kind kind;

	for (size_t i = 0; i < placing->rules.refused_count; i++)
		if (placing->rules.refused[i] == address)
			return false;
	return is_instruction_start(binary, address) && probe_kind_at(binary, address, &kind) &&
	       kind == PROBE_EMULATED;
}

/* Where the call's instruction begins, or 0 if it cannot be probed cheaply. */
static u64 call_site(const struct placing *placing, const struct call *call)
{
	if (takes_probe(placing, call->address))
		return call->address;
	if (call->may_begin_earlier && takes_probe(placing, call->address - 1))
		return call->address - 1;
	return 0;
}

static bool can_place_at_calls(const struct placing *placing, u64 function)
{
	bool is_called = false;

	vec_each(call, &placing->calls) {
		if (call->function != function)
			continue;
		if (!call_site(placing, call))
			return false;
		is_called = true;
	}
	return is_called;
}

static void place_at_calls(struct placing *placing, const struct probe *probe, u64 function)
{
	const char *idle = placing->skips_idle_callers ? probe->idle_callers : nullptr;
	const struct site site = template_of(probe);

	vec_each(call, &placing->calls) {
		const struct symbol *caller =
			binary_function_at(placing->libjvm->binary, call->address);

		if (call->function == function && !(idle && caller && strstr(caller->name, idle)))
			add_site(placing, probe, call_site(placing, call), &site);
	}
}

static u64 function_of(const struct placing *placing, const struct probe *probe)
{
	return jvm_symbol(placing->jvm, probe->name) - placing->libjvm->bias;
}

static void find_calls(struct placing *placing)
{
	scoped_vec VEC(u64) functions = {};

	vec_each(probe, &placing->jvm->probes)
		if (probe->place == AT_ENTRY_OR_CALLS)
			vec_push(&functions, function_of(placing, probe));
	placing->calls = calls_find(binary_section(placing->libjvm->binary, ".text"),
				    functions.items, functions.count);
	placing->skips_idle_callers = true;
	vec_each(probe, &placing->jvm->probes)
		if (probe->idle_callers &&
		    !can_place_at_calls(placing, function_of(placing, probe)))
			placing->skips_idle_callers = false;
}

static bool place_in_function(struct placing *placing, const struct probe *probe, u64 address)
{
	const struct site wanted = template_of(probe);
	bool at_exit = probe->place == AT_EXIT;
	struct function_plan plan;
	struct error err;

	if (!function_plan_make(&plan, placing->libjvm->binary, address,
				at_exit ? nullptr : &wanted, at_exit ? &wanted : nullptr,
				&placing->rules, &err))
		return false;
	if (probe->place == AT_ENTRY_OR_CALLS &&
	    (plan.hits[PROBE_STEPPED] || probe->idle_callers) &&
	    can_place_at_calls(placing, address))
		place_at_calls(placing, probe, address);
	else
		vec_each(planned, &plan.sites)
			add_site(placing, probe, planned->address, &planned->site);
	vec_free(&plan.sites);
	return true;
}

static bool place_in_clones(struct placing *placing, const struct probe *probe)
{
	scoped_free char *prefix = concat(probe->name, CLONE_INFIX, nullptr);
	size_t count;
	const struct symbol *symbols = binary_symbols(placing->libjvm->binary, &count);

	for (size_t i = 0; i < count; i++)
		if (text_starts(symbols[i].name, prefix) && !strstr(symbols[i].name, ".cold") &&
		    !place_in_function(placing, probe, symbols[i].address))
			return false;
	return true;
}

static bool usdt_operand(struct binary *binary, const struct usdt_probe *point,
			 const struct probe_value *value, struct operand *operand)
{
	struct operand argument;

	if (!usdt_argument_location(binary, point, value->usdt_argument - 1, &argument))
		return false;
	if (!value->usdt_field) {
		*operand = argument;
		return true;
	}
	*operand = value->operand;
	operand->base = argument.base;
	return argument.loads == 1 && !argument.index && argument.offset[0] == value->usdt_field;
}

static bool place_at_usdt_point(struct placing *placing, const struct probe *probe,
				const struct usdt_probe *point)
{
	struct site site = template_of(probe);

	for (size_t i = 0; i < JVM_VALUES; i++) {
		struct operand operand;

		if (!probe->values[i].usdt_argument)
			continue;
		if (!usdt_operand(placing->libjvm->binary, point, &probe->values[i], &operand))
			return false;
		set_operand(&site, OPERAND_ARGUMENT + i, operand);
	}
	add_site(placing, probe, point->address, &site);
	return true;
}

static bool place_at_usdt(struct placing *placing, const struct probe *probe)
{
	struct usdt_reader reader = usdt_read(placing->libjvm->binary);
	size_t before = placing->sites.count;
	struct usdt_probe point;

	while (usdt_next(&reader, &point))
		if (text_equal(point.name, probe->name) &&
		    !place_at_usdt_point(placing, probe, &point))
			return false;
	return placing->sites.count > before;
}

static bool place(struct placing *placing, const struct probe *probe)
{
	if (probe->place == AT_USDT)
		return place_at_usdt(placing, probe);

	const struct symbol *symbol = binary_symbol_named(placing->libjvm->binary, probe->name);

	return symbol && place_in_function(placing, probe, symbol->address) &&
	       (probe->place != AT_ENTRY_OF_CLONES || place_in_clones(placing, probe));
}

static void drop_feature(struct placing *placing, const char *feature)
{
	struct placed_sites *sites = &placing->sites;

	for (size_t i = sites->count; i--;)
		if (text_equal(placing->jvm->probes.items[sites->items[i].site.probe].feature,
			       feature))
			vec_remove(sites, &sites->items[i]);
	jvm_note_no_symbols(placing->jvm, feature);
}

struct placed_sites sites_place(struct jvm *jvm, const struct libjvm *libjvm, const u64 *refused,
				size_t refused_count)
{
	/* A JVM walks its stacks, so the rules allow no return trampoline. */
	struct placing placing = { jvm,
				   libjvm,
				   { .refused = refused, .refused_count = refused_count } };
	scoped_vec VEC(const char *) failed = {};

	find_calls(&placing);
	vec_each(probe, &jvm->probes)
		if (!place(&placing, probe))
			vec_push(&failed, probe->feature);
	vec_each(feature, &failed)
		drop_feature(&placing, *feature);
	vec_free(&placing.calls);
	return placing.sites;
}
