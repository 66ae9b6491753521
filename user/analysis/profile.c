#include "analysis/profile.h"

/* Samples are counted in batches, so that their cache misses overlap. */
constexpr int BATCH_SAMPLES = 32;

/* Held in the table itself, so that a sample costs one cache miss. */
struct count {
	u64 samples, period;
	u64 position;
};

struct pending_sample {
	struct profile_key key;
	u64 samples, period;
};

struct owner_key {
	u64 kind, identity[2];
};

void profile_init(struct profile *profile, const struct catalog *catalog)
{
	*profile = (struct profile){
		.catalog = catalog,
		.counts = TABLE(struct profile_key, struct count),
		.by_owner = INDEX(struct owner_key),
	};
}

/* Adds to a thread, its process and its group. */
static void add_to_owners(struct profile *profile, const struct profile_owner *added)
{
	u32 process_id = catalog_thread(profile->catalog, added->thread)->process;
	const struct def_process *process = catalog_process(profile->catalog, process_id);
	const struct owner_key keys[OWNER_KINDS] = {
		{ OWNER_GROUP, { process->host, process->container ?: process->cgroup } },
		{ OWNER_PROCESS, { process_id } },
		{ OWNER_THREAD, { added->thread } },
	};
	u32 parent = 0;

	for (int kind = 0; kind < OWNER_KINDS; kind++) {
		size_t known = profile->owners.count;
		struct profile_owner *owner =
			index_put(&profile->by_owner, &profile->owners, &keys[kind]);

		profile->owner_counts[kind] += profile->owners.count - known;
		owner->outline.parent = parent;
		owner->thread = added->thread;
		owner->samples += added->samples;
		owner->period += added->period;
		owner->samples_lost += added->samples_lost;
		owner->events_lost += added->events_lost;
		parent = owner - profile->owners.items + 1;
	}
}

static void count_pending(struct profile *profile)
{
	vec_each(sample, &profile->pending) {
		struct count *count = table_put(&profile->counts, &sample->key);

		if (!count->samples)
			count->position = profile->counts.count - 1;
		count->samples += sample->samples;
		count->period += sample->period;
		profile->period += sample->period;
	}
	profile->pending.count = 0;
}

static void add_samples(struct profile *profile, struct profile_key key, u64 samples, u64 period)
{
	table_prefetch(&profile->counts, &key);
	vec_push(&profile->pending, (struct pending_sample){ key, samples, period });
	if (profile->pending.count == BATCH_SAMPLES)
		count_pending(profile);
}

void profile_consume(struct profile *profile, const struct event *event)
{
	const struct event_sample *sample = &event->sample;
	const struct event_wait *wait = &event->wait;

	if (event->kind == EVENT_SAMPLE) {
		add_samples(profile,
			    (struct profile_key){ event->thread, sample->stack, sample->nest }, 1,
			    sample->period);
	} else if (event->kind == EVENT_WAIT && wait->samples) {
		add_samples(profile, (struct profile_key){ event->thread, wait->stack, wait->nest },
			    wait->samples, wait->sampled_ns);
	} else if (event->kind == EVENT_LOSS && (event->loss.samples || event->loss.events)) {
		add_to_owners(profile,
			      &(struct profile_owner){ .thread = event->thread,
						       .samples_lost = event->loss.samples,
						       .events_lost = event->loss.events });
	}
}

static int busiest_first(const void *a, const void *b, void *context)
{
	const struct profile_owner *left = a, *right = b;

	return COMPARE(right->samples, left->samples);
}

void profile_finish(struct profile *profile)
{
	count_pending(profile);
	vec_extend(&profile->entries, profile->counts.count);
	table_each(struct count, count, &profile->counts) {
		const struct profile_key *key = table_key(&profile->counts, count);

		profile->entries.items[count->position] = (struct profile_entry){
			key->thread, key->stack, key->nest, count->samples, count->period,
		};
	}
	table_free(&profile->counts);
	vec_each(entry, &profile->entries)
		add_to_owners(profile, &(struct profile_owner){ .thread = entry->thread,
								.samples = entry->samples,
								.period = entry->period });
	outline_sort_vec(&profile->owners, busiest_first, nullptr);
}

void profile_free(struct profile *profile)
{
	vec_free(&profile->entries);
	vec_free(&profile->owners);
	vec_free(&profile->pending);
	table_free(&profile->counts);
	table_free(&profile->by_owner);
}
