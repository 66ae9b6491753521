#include "output/html/page.h"

#include <stdarg.h>

#include "output/json/report.h"
#include "output/names.h"
#include "output/units.h"

#define DATA_MARKER "@DATA@"
constexpr int MAX_THREADS = 20000;

/* mk/html.mk assembles this from the files in assets/. */
static const char page_template[] = {
#embed "html/report.html" suffix(, 0)
};

/* The data stands in a script element, which "</script" would end. JSON has '<' only in strings. */
static ssize_t write_escaped(void *file, const char *text, size_t size)
{
	const char *end = text + size;

	for (const char *bracket; (bracket = memchr(text, '<', end - text)); text = bracket + 1) {
		fwrite(text, 1, bracket - text, file);
		fputs("\\u003c", file);
	}
	fwrite(text, 1, end - text, file);
	return size;
}

void page_begin(struct page *page, FILE *file, const struct catalog *catalog)
{
	*page = (struct page){
		.catalog = catalog,
		.json.file =
			fopencookie(file, "w", (cookie_io_functions_t){ .write = write_escaped }),
		.file = file,
		.by_name = INDEX(u32),
		.by_thread = INDEX(u32),
		.by_nest = INDEX(u32),
	};
	if (!page->json.file)
		xmalloc_failed(BUFSIZ);
	fwrite(page_template, 1, strstr(page_template, DATA_MARKER) - page_template, file);
	json_object_line(&page->json, nullptr);
}

#define place_in(index, list, id)                               \
	({                                                      \
		u32 *item_ = index_put((index), (list), &(id)); \
		*item_ = (id);                                  \
		item_ - (list)->items;                          \
	})

u32 page_name(struct page *page, u32 string)
{
	return place_in(&page->by_name, &page->names, string);
}

u32 page_thread(struct page *page, u32 thread)
{
	if (page->threads.count >= MAX_THREADS && !table_find(&page->by_thread, &thread)) {
		page->threads_merged = true;
		thread = 0;
	}
	return place_in(&page->by_thread, &page->threads, thread);
}

u32 page_nest(struct page *page, u32 nest)
{
	return place_in(&page->by_nest, &page->nests, nest);
}

void page_pruned(struct page *page, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vec_push(&page->pruned, xvasprintf(format, arguments));
	va_end(arguments);
}

static void write_lists(struct page *page)
{
	struct json *json = &page->json;

	json_array(json, "names");
	vec_each(name, &page->names)
		json_string(json, nullptr, name_or_unknown(page->catalog, *name));
	json_end(json);
	json_array(json, "threads");
	vec_each(thread, &page->threads) {
		json_object(json, nullptr);
		json_thread_keys(json, page->catalog, *thread);
		json_end(json);
	}
	json_end(json);
	json_array(json, "nests");
	vec_each(nest, &page->nests)
		json_nest(json, page->catalog, *nest);
	json_end(json);
	json_array(json, "pruned");
	vec_each(sentence, &page->pruned)
		json_string(json, nullptr, *sentence);
	json_end(json);
}

static void write_stack_ends(struct json *json)
{
	json_object(json, "stack_ends");
	for (u64 end = 0; end <= STACK_END_OTHER; end++)
		json_string(json, stack_end_name(end), stack_end_explanation(end));
	json_end(json);
}

void page_end(struct page *page)
{
	if (page->threads_merged)
		page_pruned(page, "Samples of threads beyond the first %s count as of one thread.",
			    count_text(MAX_THREADS).text);
	write_lists(page);
	write_stack_ends(&page->json);
	json_end(&page->json);
	fclose(page->json.file);
	fputs(strstr(page_template, DATA_MARKER) + strlen(DATA_MARKER), page->file);

	vec_each(sentence, &page->pruned)
		free(*sentence);
	vec_free(&page->pruned);
	vec_free(&page->names);
	vec_free(&page->threads);
	vec_free(&page->nests);
	table_free(&page->by_name);
	table_free(&page->by_thread);
	table_free(&page->by_nest);
}
