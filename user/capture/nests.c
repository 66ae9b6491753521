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

struct known_nest {
	u32 id; /* In the catalog. */
	u32 depth;
};

struct unknown_nest {
	u32 number;
	u32 label;
};

struct nests {
	struct phasetrace_bpf *bpf;
	struct stream *stream;
	struct interner names;
	VEC(struct known_phase) phases; /* By number. */
	struct table known;		/* struct known_nest, by number. */
	bool too_deep;
};

struct nests *nests_new(struct phasetrace_bpf *bpf, struct stream *stream)
{
	struct nests *nests = xmalloc(sizeof(*nests));

	*nests = (struct nests){ .bpf = bpf,
				 .stream = stream,
				 .known = TABLE(u32, struct known_nest) };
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
	table_free(&nests->known);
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
	scoped_free char *grouped = key->has_group ? xasprintf(format, name, key->group) : nullptr;

	return catalog_add_string(catalog, grouped ?: name);
}

static u32 define_label(struct nests *nests, u32 number)
{
	struct catalog *catalog = nests->stream->catalog;
	struct label_key label = { .phase = number };

	if (number >= MAX_PHASES)
		bpf_hash_get(nests->bpf->maps.label_keys, &number, &label);
	if (label.phase >= nests->phases.count)
		return 0;

	struct known_phase *phase = &nests->phases.items[label.phase];
	u32 name = label_name(catalog, &label, phase->definition.name);

	return catalog_add_nest(catalog, &(struct def_nest){ 0, report_as(nests, phase, name) });
}

static struct known_nest remember(struct nests *nests, u32 number, struct known_nest nest)
{
	return *(struct known_nest *)table_put(&nests->known, &number) = nest;
}

static struct known_nest define_inside(struct nests *nests, struct known_nest parent, u32 label)
{
	if (parent.depth == MAX_NEST_DEPTH) {
		nests->too_deep = true;
		parent = (struct known_nest){};
	}

	struct def_nest nest = { parent.id, nests_catalog_phase(nests, label) };

	return (struct known_nest){ catalog_add_nest(nests->stream->catalog, &nest),
				    parent.depth + 1 };
}

/* Without recursion, since the target chooses the depth. */
u32 nests_catalog_id(struct nests *nests, u32 number)
{
	scoped_vec VEC(struct unknown_nest) inner = {};
	const struct known_nest *known;
	struct nest_key key;

	if (!number)
		return 0;
	while (!(known = table_find(&nests->known, &number)) && number >= MAX_PHASES &&
	       bpf_hash_get(nests->bpf->maps.nest_keys, &number, &key)) {
		vec_push(&inner, { number, key.label });
		number = key.parent;
	}

	struct known_nest nest =
		known ? *known
		      : remember(nests, number,
				 (struct known_nest){ define_label(nests, number), 1 });

	for (size_t i = inner.count; i--;)
		nest = remember(nests, inner.items[i].number,
				define_inside(nests, nest, inner.items[i].label));
	return nest.id;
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
	if (nests->too_deep)
		stream_note(
			nests->stream,
			"Some spans stand at the top of the tree, past its limit of %d levels. Their counts and times are whole.",
			MAX_NEST_DEPTH);
}
