#include "output/finding_words.h"

#include "output/text/report.h"

constexpr int FUNCTIONS_NAMED = 2;

static const struct {
	const char *name, *blocker, *words;
} causes[CAUSES] = {
	[CAUSE_RUNQUEUE] = { "runqueue", "", "waiting for" },
	[CAUSE_THROTTLED] = { "throttled", "", "throttled by its cgroup's CPU quota" },
	[CAUSE_LOCK] = { "blocked", "lock", "blocked on a lock" },
	[CAUSE_IO] = { "blocked", "io", "blocked on I/O" },
	[CAUSE_SLEEP] = { "blocked", "sleep", "sleeping" },
	[CAUSE_FAULTS] = { "page-faults", "", "taking page faults" },
	[CAUSE_BLOCKED] = { "blocked", "other", "blocked in the kernel" },
	[CAUSE_WORK] = { "more-work", "", "running" },
	[CAUSE_CROWDED] = { "runqueue", "", "waiting for" },
	[CAUSE_OBSERVER] = { "runqueue", "", "waiting for" },
	[CAUSE_LATE_START] = { "late-start", "", "starting late" },
};

const char *finding_cause_name(const struct finding *finding)
{
	return causes[finding->cause].name;
}

const char *finding_blocker_name(const struct finding *finding)
{
	return causes[finding->cause].blocker;
}

static void put_worker(FILE *out, const struct catalog *catalog, struct worker worker)
{
	scoped_free char *thread = thread_label(catalog, worker.thread);

	fputs(thread, out);
	if (worker.id)
		fprintf(out, ", worker %llu,", present_value(worker.id));
}

static void put_role(FILE *out, const struct catalog *catalog, struct worker worker)
{
	if (worker.id)
		fprintf(out, "Worker %llu", present_value(worker.id));
	else
		fprintf(out, "Threads named %s",
			catalog_string(catalog, catalog_thread_name(catalog, worker.thread)));
}

static void put_symptom(FILE *out, const struct catalog *catalog, const struct finding *finding)
{
	const struct subject *subject = finding->subject;
	const struct inquiry *inquiry = finding->inquiry;
	struct short_text delay = duration_text((double)inquiry->delay_ns / inquiry->occurrences);
	struct short_text usual = duration_text(distribution_percentile(&subject->durations, 50));
	bool one = finding->is_one_worker;
	struct short_text some =
		count_text(one && subject->kind != SUBJECT_CALLS ? finding->worker_occurrences
								 : inquiry->occurrences);
	struct short_text all = count_text(subject->population);

	if (subject->kind == SUBJECT_CALLS) {
		fprintf(out, "%s of %s calls of %s ", some.text, all.text, subject->name);
		if (one && subject->threads.list.count > 1) {
			fputs("mostly on ", out);
			put_worker(out, catalog, finding->worker);
			fputc(' ', out);
		}
		fprintf(out, "took %s more than the usual %s on average", delay.text, usual.text);
		return;
	}
	if (finding->changes_thread)
		put_role(out, catalog, finding->worker);
	else if (one)
		put_worker(out, catalog, finding->worker);
	else
		fputs(subject->kind == SUBJECT_STAGE ? "Different workers" : "Different threads",
		      out);
	if (subject->kind == SUBJECT_STAGE)
		fprintf(out, " held up %s of %s cycles of %s, in %s, by %s on average", some.text,
			all.text, subject->cycle_name, finding->phase, delay.text);
	else
		fprintf(out, " held up %s of %s safepoints by %s on average", some.text, all.text,
			delay.text);
}

static void put_culprit(FILE *out, const struct catalog *catalog, struct culprit culprit)
{
	fputs(catalog_string(catalog, culprit.name), out);
	if (culprit.tid)
		fprintf(out, " (tid %u)", culprit.tid);
	else if (culprit.pid)
		fprintf(out, " (pid %u)", culprit.pid);
}

static void put_cpu_wait(FILE *out, const struct catalog *catalog, const struct finding *finding)
{
	if (finding->cpu)
		fprintf(out, " CPU %llu", present_value(finding->cpu));
	else
		fputs(" a CPU", out);
	if (finding->culprit.name) {
		fputs(", which ", out);
		put_culprit(out, catalog, finding->culprit);
		fputs(" held", out);
	}
	if (finding->inquiry->before_start_ns > finding->inquiry->excess_ns / 2)
		fputs(", before it could start", out);
}

static void put_place(FILE *out, const struct catalog *catalog, const struct finding *finding)
{
	for (u32 i = 0; i < MIN(finding->separate_count, FUNCTIONS_NAMED); i++)
		fprintf(out, "%s%s",
			i				     ? " and "
			: finding->cause == CAUSE_LATE_START ? ", from "
							     : " in ",
			catalog_string(catalog, finding->functions[i]));
	if (finding->culprit.name) {
		fputs(", until ", out);
		put_culprit(out, catalog, finding->culprit);
		fputs(" woke it", out);
	}
}

static void put_contrast(FILE *out, const struct finding *finding, struct contrast counts,
			 const char *noun)
{
	u64 times = finding->inquiry->occurrences;

	if (counts.own)
		fprintf(out, " It had %s %s where %s had %s.", count_text(counts.own / times).text,
			noun,
			finding->subject->kind == SUBJECT_STAGE ? "its peers" : "the average call",
			count_text(counts.usual / times).text);
}

char *finding_sentence(const struct catalog *catalog, const struct finding *finding)
{
	const struct inquiry *inquiry = finding->inquiry;
	char *text = nullptr;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	put_symptom(out, catalog, finding);
	fprintf(out, ": %s of that %s", percent_text(finding->excess_ns, inquiry->delay_ns).text,
		causes[finding->cause].words);
	if (cause_is_cpu_wait(finding->cause))
		put_cpu_wait(out, catalog, finding);
	else
		put_place(out, catalog, finding);
	fputc('.', out);
	if (finding->cause == CAUSE_FAULTS)
		put_contrast(out, finding, inquiry->faults, "faults");
	if (finding->cause == CAUSE_WORK && finding->subject->items_name)
		put_contrast(out, finding, inquiry->items, finding->subject->items_name);
	if (finding->cause == CAUSE_WORK && !finding->function_count)
		fputs(" Too few samples fell there to name a function.", out);
	if (inquiry->imbalance_ns > inquiry->excess_ns / 10)
		fprintf(out, " Balanced, each would have been %s shorter.",
			duration_text((double)inquiry->imbalance_ns / inquiry->occurrences).text);
	fclose(out);
	return text;
}

void finding_remarks(const struct analysis *analysis, struct sentences *remarks)
{
	const struct explanation *explanation = &analysis->explanation;
	const struct findings *findings = &explanation->findings;
	u64 population = 0;

	vec_each(subject, &explanation->subjects.list)
		population = MAX(population, (*subject)->population);
	if (explanation->was_asked && !findings->certain.count)
		vec_push(
			remarks,
			xstrdup(population < FINDING_LEAST_OCCURRENCES
					? "There were too few cycles or calls to compare. Trace for longer."
					: "Nothing stands out from the noise."));
	vec_each(finding, &findings->thin) {
		scoped_free char *sentence = finding_sentence(analysis->catalog, finding);

		vec_push(remarks, xasprintf("Seen too seldom to be sure: %s", sentence));
	}
	vec_each(finding, &findings->observed)
		vec_push(
			remarks,
			xasprintf(
				"Tracing itself delayed %s by %s in all, by taking its CPU or holding its threads.",
				finding->subject->name, duration_text(finding->excess_ns).text));
	vec_each(finding, &findings->crowded)
		vec_push(
			remarks,
			xasprintf(
				"In %s of %s cycles of %s, the last worker of %s was waiting for a CPU that its own process held: the pool has more workers than CPUs to run on.",
				count_text(finding->inquiry->occurrences).text,
				count_text(finding->subject->population).text,
				finding->subject->cycle_name, finding->subject->name));
	if (explanation->cycles_forgotten)
		vec_push(
			remarks,
			xasprintf(
				"%s lasted too long, or switched threads too often, to be explained.",
				counted(explanation->cycles_forgotten, "cycle").text));
}

void sentences_free(struct sentences *sentences)
{
	vec_each(sentence, sentences)
		free(*sentence);
	vec_free(sentences);
}
