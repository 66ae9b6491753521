#include "probe/resolve/site_operands.h"

#include "binary/go_table.h"
#include "binary/signature.h"

struct sources {
	const struct operand_scope *scope;
	enum convention convention;
	bool is_conventional;
	bool arguments_moved;
	struct signature signature;
};

static bool is_argument_register(enum reg reg)
{
	for (u32 i = 0; !argument_location(CONVENTION_C, i).loads; i++) {
		if (argument_location(CONVENTION_C, i).base == reg)
			return true;
	}
	return false;
}

/* LLVM drops constant and unused arguments of a static function, and keeps its name. */
static bool contradicts_convention(const struct signature *signature)
{
	for (size_t i = 0; i < signature->count; i++) {
		const struct parameter *parameter = &signature->parameters[i];
		enum reg reg = parameter->place == PLACE_REGISTER
				       ? register_of_dwarf(parameter->value)
				       : REG_NONE;

		if (parameter->place == PLACE_CONSTANT ||
		    (is_argument_register(reg) && reg != argument_location(CONVENTION_C, i).base))
			return true;
	}
	return false;
}

static struct sources find_sources(const struct operand_scope *scope)
{
	struct sources sources = { scope, CONVENTION_C, !scope->is_resignatured };
	struct go_function function;

	if (scope->usdt)
		return sources;
	if (go_function_at(scope->binary, scope->address, &function)) {
		sources.convention =
			go_passes_in_registers(scope->binary) ? CONVENTION_GO : CONVENTION_GO_STACK;
		sources.is_conventional &= !function.is_assembly;
		return sources;
	}
	signature_read(scope->binary, scope->address, &sources.signature);
	sources.is_conventional &= !sources.signature.is_unconventional;
	sources.arguments_moved = contradicts_convention(&sources.signature);
	return sources;
}

static bool locate_argument(const struct sources *sources, u32 index, struct operand *location)
{
	const struct operand_scope *scope = sources->scope;

	if (scope->usdt)
		return usdt_argument_location(scope->binary, scope->usdt, index, location);

	struct parameter parameter = {};

	if (index < sources->signature.count)
		parameter = sources->signature.parameters[index];
	if (sources->is_conventional && !sources->arguments_moved)
		*location = argument_location(sources->convention, index);
	else if (parameter.place == PLACE_CONSTANT)
		*location = (struct operand){ .offset = { parameter.value } };
	else if (parameter.place == PLACE_REGISTER && register_of_dwarf(parameter.value))
		*location = (struct operand){ .base = register_of_dwarf(parameter.value) };
	else
		return false;
	location->size = parameter.size;
	location->is_signed = parameter.is_signed;
	return true;
}

static bool locate_result(const struct sources *sources, struct operand *location)
{
	if (sources->scope->usdt || !sources->is_conventional ||
	    !result_location(sources->convention, location))
		return false;
	location->size = sources->signature.result.size;
	location->is_signed = sources->signature.result.is_signed;
	return true;
}

static bool set_operand(struct site *site, enum operand_use use, const struct operand_spec *spec,
			const struct sources *sources, u8 fallback_size)
{
	struct operand fallback = { .size = fallback_size, .is_signed = true }, source;
	bool located = spec->source == SOURCE_RESULT
			       ? locate_result(sources, &source)
			       : locate_argument(sources, spec->argument, &source);

	if (!located || !operand_spec_apply(spec, &source, &fallback, &site->operands[use]))
		return false;
	site->operand_mask |= 1U << use;
	return true;
}

/*
 * The upper half of a register that holds a C int is garbage, while small longs fit in the lower.
 */
static u8 default_size(const struct phase_points *points, enum operand_use use,
		       const struct sources *sources)
{
	bool is_wide =
		sources->convention != CONVENTION_C || use == OPERAND_NAME ||
		(use == OPERAND_FILTER && points->compared_with != (s32)points->compared_with);

	return is_wide ? sizeof(s64) : sizeof(s32);
}

/* A Go string is a pointer and then a length, in registers as in memory. */
static bool set_go_length(struct site *site, struct operand_spec name,
			  const struct sources *sources)
{
	if (!name.loads && name.source == SOURCE_RESULT)
		return false;
	if (name.loads)
		name.offset[name.loads - 1] = name.offset[name.loads - 1] + sizeof(u64);
	else
		name.argument++;
	name.offset[name.loads] = 0;
	return set_operand(site, OPERAND_NAME_SIZE, &name, sources, sizeof(u64));
}

static bool has_operands(const struct operand_spec *specs)
{
	for (int use = 0; use < OPERAND_RESULT; use++) {
		if (specs[use].source)
			return true;
	}
	return false;
}

u32 site_set_operands(struct site *site, const struct phase_points *points, enum side side,
		      const struct operand_scope *scope)
{
	const struct operand_spec *specs = points->operands[side];
	u32 missing = 0;

	/* Reading DWARF takes time, which a plain phase does not spend. */
	if (!has_operands(specs))
		return 0;

	struct sources sources = find_sources(scope);

	site->comparison = points->comparison;
	site->compared_with = points->compared_with;
	for (int use = 0; use < OPERAND_RESULT; use++) {
		if (specs[use].source && !set_operand(site, use, &specs[use], &sources,
						      default_size(points, use, &sources)))
			missing |= 1U << use;
	}
	if (sources.convention != CONVENTION_C && specs[OPERAND_NAME].source &&
	    !specs[OPERAND_NAME_SIZE].source && !set_go_length(site, specs[OPERAND_NAME], &sources))
		missing |= 1U << OPERAND_NAME_SIZE;
	if (missing & (1U << OPERAND_NAME | 1U << OPERAND_NAME_SIZE))
		site->operand_mask &= ~(1U << OPERAND_NAME | 1U << OPERAND_NAME_SIZE);
	return missing;
}

void site_set_arguments(struct site *site, const struct operand_scope *scope)
{
	struct sources sources = find_sources(scope);
	size_t count = sources.signature.is_complete ? sources.signature.count : SITE_ARGUMENTS;
	struct operand_spec spec = { .source = SOURCE_ARGUMENT };

	while (spec.argument < MIN(count, SITE_ARGUMENTS) &&
	       set_operand(site, OPERAND_ARGUMENT + spec.argument, &spec, &sources, sizeof(s64)))
		spec.argument++;
}

void site_set_result(struct site *site, const struct operand_scope *scope)
{
	struct sources sources = find_sources(scope);
	struct operand_spec spec = { .source = SOURCE_RESULT };

	if (!sources.signature.has_no_result)
		set_operand(site, OPERAND_RESULT, &spec, &sources, sizeof(s64));
}

void site_set_pairing(struct site *site, const struct operand_scope *scope)
{
	struct go_function function;

	/* A goroutine can move to another thread between the points. */
	if (!(site->operand_mask & 1U << OPERAND_KEY) &&
	    go_function_at(scope->binary, scope->address, &function) &&
	    go_passes_in_registers(scope->binary)) {
		site->operands[OPERAND_KEY] = goroutine_location();
		site->operand_mask |= 1U << OPERAND_KEY;
	}
	site->pairing = site->operand_mask & 1U << OPERAND_KEY ? PAIR_BY_KEY : PAIR_BY_THREAD;
}
