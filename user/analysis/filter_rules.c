#include "analysis/filter_rules.h"

#include <fnmatch.h>

#include "util/clock.h"

bool filter_rules_any(const struct filter_rules *rules)
{
	return rules->from_ns || rules->to_ns || rules->processes.count || rules->threads.count ||
	       rules->phases.count || rules->first_cycle;
}

void filter_rules_free(struct filter_rules *rules)
{
	vec_free(&rules->processes);
	vec_free(&rules->threads);
	vec_free(&rules->phases);
}

/* C++ names hold brackets and stars, so a name always matches itself. */
bool patterns_match(const pattern_list *patterns, const char *text)
{
	vec_each(pattern, patterns)
		if (text_equal(*pattern, text) || fnmatch(*pattern, text, 0) == 0)
			return true;
	return !patterns->count;
}

static char *describe_patterns(char *text, const char *noun, const pattern_list *patterns)
{
	vec_each(pattern, patterns)
		text = reconcat(text, text, pattern == patterns->items ? noun : " or ", *pattern,
				nullptr);
	return text;
}

char *filter_rules_describe(const struct filter_rules *rules)
{
	scoped_free char *from = xasprintf(", from %g s", (double)rules->from_ns / NS_PER_S);
	scoped_free char *to = xasprintf(", up to %g s", (double)rules->to_ns / NS_PER_S);
	scoped_free char *first = xasprintf(", cycle %llu", present_value(rules->first_cycle));
	scoped_free char *last = xasprintf(" to %llu", present_value(rules->last_cycle));
	scoped_free char *parts = concat(
		rules->from_ns ? from : "", rules->to_ns ? to : "", rules->first_cycle ? first : "",
		rules->last_cycle != rules->first_cycle ? last : "", nullptr);

	parts = describe_patterns(parts, ", process ", &rules->processes);
	parts = describe_patterns(parts, ", thread ", &rules->threads);
	parts = describe_patterns(parts, ", phase ", &rules->phases);
	return xasprintf("this report is filtered:%s", parts + strspn(parts, ","));
}
