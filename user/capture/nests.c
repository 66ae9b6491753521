#include "capture/nests.h"

#include "capture/bpf_loader.h"
#include "spans.h"
#include "util/clock.h"
#include "util/intern.h"
#include "util/table.h"

struct known_phase {
	struct def_phase definition;
	u32 cost_ns;
	VEC(u32) reported; /* The catalog's phases that stand for it. */
};

struct nests {
	struct phasetrace_bpf *bpf;
	struct stream *stream;
	struct interner names;
	VEC(struct known_phase) phases; /* By number. */
	struct table catalog_ids;	/* Of nests, by number. */
};

struct nests *nests_new(struct phasetrace_bpf *bpf, struct stream *stream)
{
	struct nests *nests = xmalloc(sizeof(*nests));

	*nests = (struct nests){ .bpf = bpf, .stream = stream, .catalog_ids = TABLE(u32, u32) };
	return nests;
}

void nests_free(struct nests *nests)
{
	if (!nests)
		return;
	vec_each(phase, &nests->phases)
		vec_free(&phase->reported);
	vec_free(&nests->phases);
	interner_free(&nests->names);
	table_free(&nests->catalog_ids);
	free(nests);
}

static u32 report_as(struct nests *nests, struct known_phase *phase, u32 name)
{
	struct catalog *catalog = nests->stream->catalog;
	struct def_phase definition = phase->definition;
	u32 known = catalog_count(catalog, TYPE_PHASE);

	definition.name = name;

	u32 id = catalog_add_phase(catalog, &definition);

	if (id > known || !phase->reported.count) {
		vec_push(&phase->reported, id);
		stream_emit(nests->stream,
			    &(struct event){ .kind = EVENT_PHASE_PROBED,
					     .time_ns = clock_now_ns(),
					     .phase_probed = { id, phase->cost_ns } });
	}
	return id;
}

u32 nests_add_phase(struct nests *nests, const struct phase_traits *traits)
{
	struct catalog *catalog = nests->stream->catalog;
	u32 number = intern(&nests->names, traits->name, strlen(traits->name));

	if (number >= PHASE_CALIBRATION)
		return 0;

	struct known_phase *phase = vec_at(&nests->phases, number);

	if (phase->definition.name)
		return number;
	phase->cost_ns = traits->cost_ns;
	phase->definition = (struct def_phase){
		.name = catalog_add_string(catalog, traits->name),
		.items_name = catalog_add_string(catalog, traits->items_name),
		.flags = traits->is_cycle ? PHASE_IS_CYCLE : 0,
	};
	if (!traits->is_labelled)
		report_as(nests, phase, phase->definition.name);
	return number;
}

static u32 label_name(struct catalog *catalog, const struct label_key *key, u32 phase_name)
{
	size_t length = key->has_text ? strnlen(key->text, LABEL_BYTES - 1) : 0;
	scoped_free char *name = length ? xasprintf("%.*s%s", (int)length, key->text,
						    length == LABEL_BYTES - 1 ? "..." : "")
					: xstrdup(catalog_string(catalog, phase_name));
	/* An unsigned number this large is an address, or a set of bits. */
	const char *format = key->group_is_signed      ? "%s[%lld]"
			     : key->group > UINT32_MAX ? "%s[%#llx]"
						       : "%s[%llu]";
	scoped_free char *grouped = key->has_group ? xasprintf(format, name, key->group) : NULL;

	return catalog_add_string(catalog, grouped ?: name);
}

static u32 define(struct nests *nests, u32 number)
{
	struct catalog *catalog = nests->stream->catalog;
	struct label_key label = { .phase = number };
	struct nest_key nest;

	if (number >= MAX_PHASES && bpf_hash_get(nests->bpf->maps.nest_keys, &number, &nest))
		return catalog_add_nest(
			catalog, &(struct def_nest){ nests_catalog_id(nests, nest.parent),
						     nests_catalog_phase(nests, nest.label) });
	if (number >= MAX_PHASES)
		bpf_hash_get(nests->bpf->maps.label_keys, &number, &label);
	if (label.phase >= nests->phases.count)
		return 0;

	struct known_phase *phase = &nests->phases.items[label.phase];
	u32 name = label_name(catalog, &label, phase->definition.name);

	return catalog_add_nest(catalog, &(struct def_nest){ 0, report_as(nests, phase, name) });
}

u32 nests_catalog_id(struct nests *nests, u32 nest)
{
	const u32 *known = nest ? table_find(&nests->catalog_ids, &nest) : &nest;

	if (known)
		return *known;

	u32 id = define(nests, nest);

	*(u32 *)table_put(&nests->catalog_ids, &nest) = id;
	return id;
}

u32 nests_catalog_phase(struct nests *nests, u32 label)
{
	return catalog_nest(nests->stream->catalog, nests_catalog_id(nests, label))->phase;
}

void nests_emit_coverage(struct nests *nests, u32 phase, struct event coverage)
{
	vec_each(id, &nests->phases.items[phase].reported) {
		coverage.coverage.phase = *id;
		stream_emit(nests->stream, &coverage);
	}
}

void nests_finish(struct nests *nests)
{
	vec_each(phase, &nests->phases)
		if (phase->definition.name && !phase->reported.count)
			report_as(nests, phase, phase->definition.name);
}
