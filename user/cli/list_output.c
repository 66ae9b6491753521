#include "cli/list_output.h"

#include <math.h>

#include "output/units.h"
#include "probe/resolve/x86_arguments.h"
#include "util/text.h"

/* A hit on an emulated instruction, on a typical virtual machine. `time` measures the real one. */
constexpr int NOMINAL_HIT_NS = 500;

static const char *const kind_names[] = {
	[PROBE_EMULATED] = "emulated",
	[PROBE_STEPPED] = "stepped",
	[PROBE_RETURN] = "trampoline",
};

static const char *role_name(const struct planned_site *planned)
{
	return planned->site.role == SITE_ENTER ? "enter" : "exit";
}

static u64 call_cost_ns(const struct function_plan *plan)
{
	return lround(function_plan_cost(plan) * NOMINAL_HIT_NS);
}

/* 0 if the kernel takes no probe there. */
static u64 hit_cost_ns(struct binary *binary, const struct usdt_probe *probe)
{
	struct function_plan plan = {};
	enum probe_kind kind;

	if (probe_kind_at(binary, probe->address, &kind))
		plan.hits[kind] = 1;
	return call_cost_ns(&plan);
}

/* Tells overloads, clones and implementations apart. nullptr if the code has no name of its own. */
static char *own_name(struct binary *binary, const struct phase_match *match)
{
	const struct symbol *symbol = binary_function_at(binary, match->address);

	return symbol ? symbol_demangle(symbol->name, true) : nullptr;
}

static char *caveat_sentence(const struct phase_match *match)
{
	return match->plan.caveat ? xasprintf("the function %s", match->plan.caveat) : nullptr;
}

static void print_text(FILE *file, const char *before, const char *text, const char *after)
{
	scoped_free char *printable = text ? text_printable(text) : nullptr;

	if (text)
		fprintf(file, "%s%s%s", before, printable, after);
}

static void print_sites(const struct phase_match *match, FILE *file)
{
	vec_each(planned, &match->plan.sites) {
		bool is_below = planned->address < match->address;
		u64 distance = is_below ? match->address - planned->address
					: planned->address - match->address;

		fprintf(file, "%s%s %c%#llx %s", planned == match->plan.sites.items ? "  " : ", ",
			role_name(planned), is_below ? '-' : '+', distance,
			kind_names[planned->kind]);
	}
}

static void print_cost(FILE *file, u64 cost_ns, u64 address)
{
	fprintf(file, "  %9s  %#10llx", cost_ns ? duration_text(cost_ns).text : "-", address);
}

static void print_function(struct binary *binary, const struct phase_match *match, FILE *file)
{
	scoped_free char *own = own_name(binary, match);
	scoped_free char *caveat = caveat_sentence(match);
	bool extends_name = own && text_starts(own, match->name);

	print_cost(file, match->plan.sites.count ? call_cost_ns(&match->plan) : 0, match->address);
	print_text(file, "  ", extends_name ? own : match->name, "");
	print_text(file, " (", extends_name ? nullptr : own, ")");
	print_text(file, "", match->plan.sites.count ? ":" : nullptr, "");
	print_sites(match, file);
	print_text(file, "  [", match->note, "]");
	print_text(file, "  [", caveat, "]");
	fputc('\n', file);
}

static void print_probe(struct binary *binary, const struct usdt_probe *probe, FILE *file)
{
	print_cost(file, hit_cost_ns(binary, probe), probe->address);
	print_text(file, "  usdt:", probe->provider, ":");
	print_text(file, "", probe->name, "  ");
	fputs(counted(usdt_argument_count(probe), "argument").text, file);
	print_text(file, ": ", probe->arguments[0] ? probe->arguments : nullptr, "");
	fputs(probe->semaphore ? "  [has a semaphore]\n" : "\n", file);
}

void file_listing_print(const struct file_listing *listing, FILE *file)
{
	if (!listing->functions.count && !listing->probes.count)
		return;
	print_text(file, "", binary_path(listing->binary), "\n");
	fprintf(file, "  %9s  %10s  %s\n", "Cost", "Address", "Name and sites");
	vec_each(match, &listing->functions)
		print_function(listing->binary, match, file);
	vec_each(probe, &listing->probes)
		print_probe(listing->binary, probe, file);
}

static void json_place(struct json *json, struct binary *binary, u64 address)
{
	u64 offset = 0;
	bool is_in_file = binary_offset_of_address(binary, address, &offset);

	json_number(json, "address", address);
	json_number_if(json, "offset", is_in_file, offset);
}

void file_listing_json_functions(const struct file_listing *listing, struct json *json)
{
	vec_each(match, &listing->functions) {
		scoped_free char *own = own_name(listing->binary, match);
		scoped_free char *caveat = caveat_sentence(match);

		json_object_line(json, nullptr);
		json_string(json, "name", match->name);
		json_string_if(json, "symbol", own ?: "");
		json_string(json, "object", binary_path(listing->binary));
		json_place(json, listing->binary, match->address);
		json_number_if(json, "cost_ns", match->plan.sites.count,
			       call_cost_ns(&match->plan));
		json_string_if(json, "note", match->note ?: "");
		json_string_if(json, "caveat", caveat ?: "");
		json_array(json, "sites");
		vec_each(planned, &match->plan.sites) {
			json_object(json, nullptr);
			json_string(json, "role", role_name(planned));
			json_string(json, "kind", kind_names[planned->kind]);
			json_place(json, listing->binary, planned->address);
			json_end(json);
		}
		json_end(json);
		json_end(json);
	}
}

void file_listing_json_probes(const struct file_listing *listing, struct json *json)
{
	vec_each(probe, &listing->probes) {
		u64 cost_ns = hit_cost_ns(listing->binary, probe);

		json_object_line(json, nullptr);
		json_string(json, "provider", probe->provider);
		json_string(json, "name", probe->name);
		json_string(json, "object", binary_path(listing->binary));
		json_place(json, listing->binary, probe->address);
		json_number_if(json, "cost_ns", cost_ns, cost_ns);
		json_string(json, "arguments", probe->arguments);
		json_bool(json, "semaphore", probe->semaphore);
		json_end(json);
	}
}
