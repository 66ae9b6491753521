/* One offline page: the scripts of assets/, and the data that they draw. */
#include "output/diff_report.h"
#include "output/html/excerpt.h"

constexpr int MAX_DIFF_FUNCTIONS = 2000;

struct html {
	struct timelines timelines;
	struct excerpt excerpt;
};

static void begin(struct output *output)
{
	struct html *html = xcalloc(1, sizeof(*html));

	timelines_init(&html->timelines, output->analysis);
	output->state = html;
}

static void consume(struct output *output, const struct event *event)
{
	struct html *html = output->state;

	timelines_consume(&html->timelines, event);
	excerpt_consume(&html->excerpt, event);
}

static void write_measures(struct page *page, const struct run *run)
{
	json_bool(&page->json, "period_is_time", run->period_is_time);
	json_string(&page->json, "period_key", run_period_key(run));
	json_bool(&page->json, "profiles_waits", run->profiles_waits);
}

static void finish(struct output *output)
{
	const struct analysis *analysis = output->analysis;
	struct flame_samples samples = flame_samples_of(&analysis->profile.entries);
	struct html *html = output->state;
	struct page page;

	page_begin(&page, output->file, output->catalog);
	timelines_finish(&html->timelines, &page);
	excerpt_write(&html->excerpt, &page, analysis, &html->timelines);
	write_measures(&page, &analysis->run);
	json_bool(&page.json, "explained", analysis->explanation.was_asked);

	struct flame *flame = flame_write_tree(&page, &samples, 1);

	flame_write_rows(flame, "samples", samples);
	timelines_write(&html->timelines, &page, flame);
	flame_free(flame);
	page_end(&page);
}

static void release(struct output *output)
{
	struct html *html = output->state;

	timelines_free(&html->timelines);
	excerpt_free(&html->excerpt);
	free(html);
}

static void write_changes(struct page *page, const struct diff *diff)
{
	struct diff shown = *diff;

	if (shown.functions.count > MAX_DIFF_FUNCTIONS) {
		shown.functions.count = MAX_DIFF_FUNCTIONS;
		page_pruned(page, "Only the functions that changed most are listed.");
	}
	json_object(&page->json, "diff");
	json_diff_keys(&page->json, &shown);
	json_end(&page->json);
}

static void write_diff(struct output *output, const struct diff *diff)
{
	const struct flame_samples sides[SIDES] = {
		flame_samples_of(&diff->runs[BEFORE].analysis->profile.entries),
		flame_samples_of(&diff->runs[AFTER].analysis->profile.entries),
	};
	struct page page;

	page_begin(&page, output->file, diff->catalog);
	write_changes(&page, diff);
	write_measures(&page, &diff->runs[AFTER].analysis->run);

	struct flame *flame = flame_write_tree(&page, sides, SIDES);

	flame_write_rows(flame, "before", sides[BEFORE]);
	flame_write_rows(flame, "after", sides[AFTER]);
	flame_free(flame);
	page_end(&page);
}

const struct format html_format = {
	.name = "html",
	.extensions = { ".html", ".htm" },
	.analysed = true,
	.begin = begin,
	.consume = consume,
	.finish = finish,
	.release = release,
	.diff = write_diff,
};
