#include "process/target.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>

static bool add_pid(struct target *target, const char *text, struct error *err)
{
	char *end;
	u64 number = strtoull(text, &end, 10);

	if (!isdigit((u8)*text) || *end || !number || number > INT_MAX) {
		error_set(err, 0, "'%s' is not a pid", text);
		return error_advise(err, "write -p 812 or -p 812,813, or use --name");
	}

	/* top and ps show thread ids too, and whoever gives one means its process. */
	u32 pid = proc_status_number(number, "Tgid", 10);

	if (!pid || !(proc_live_tid(pid, 0) || proc_status_number(pid, "Kthread", 10))) {
		error_set(err, 0, "no process with pid %llu is running", number);
		return error_advise(err, "check it with `ps`, in the same PID namespace");
	}
	vec_each(known, &target->pids)
		if (*known == pid)
			return true;
	vec_push(&target->pids, pid);
	return true;
}

bool target_add_pids(struct target *target, const char *list, struct error *err)
{
	static const char separators[] = ", \t\n";
	scoped_free char *copy = xstrdup(list);
	char *rest = nullptr, *word = strtok_r(copy, separators, &rest);

	do {
		if (!add_pid(target, word ?: list, err))
			return false;
	} while ((word = strtok_r(nullptr, separators, &rest)));
	return true;
}

void target_free(struct target *target)
{
	vec_free(&target->pids);
	cgroup_free(&target->cgroup);
}

bool target_has_cgroup(const struct target *target, const char *memberships)
{
	return !target->cgroup.path ||
	       (memberships && cgroup_contains(&target->cgroup, memberships));
}

bool target_has_name(const struct target *target, const char *comm, const char *program)
{
	const char *pattern = target->name_pattern;

	return !pattern || !fnmatch(pattern, comm, 0) || (program && !fnmatch(pattern, program, 0));
}

char *target_describe(const struct target *target)
{
	char *text = nullptr;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	for (char **word = target->command; word && *word; word++)
		fprintf(out, "%s%s", word == target->command ? "" : " ", *word);
	vec_each(pid, &target->pids)
		fprintf(out, "%s%u", pid == target->pids.items ? "pid " : ",", *pid);
	if (target->every_process)
		fputs("all processes", out);
	if (target->name_pattern)
		fprintf(out, " named %s", target->name_pattern);
	if (target->cgroup.path)
		fprintf(out, " in cgroup %s", target->cgroup.path);
	fclose(out);
	return text;
}
