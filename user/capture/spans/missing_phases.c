#include "capture/spans/missing_phases.h"

#include "process/objects.h"

constexpr int MAX_SEARCHED_FILES = 256;

void searched_files_add(struct searched_files *files, const struct process *process)
{
	vec_each(mapping, &process->mappings) {
		bool skip = !mapping->object || files->count == MAX_SEARCHED_FILES;

		vec_each(known, files)
			skip |= *known == mapping->object;
		if (!skip) {
			object_hold(mapping->object);
			vec_push(files, mapping->object);
		}
	}
}

void searched_files_free(struct searched_files *files)
{
	vec_each(object, files)
		object_release(*object);
	vec_free(files);
}

static bool can_map_more_code(struct binary *binary)
{
	static const char *const loaders[] = {
		"dlopen",	    "dlmopen",	    "execl",	   "execle",
		"execlp",	    "execv",	    "execve",	   "execveat",
		"execvp",	    "execvpe",	    "fexecve",	   "popen",
		"system",	    "wordexp",	    "posix_spawn", "posix_spawnp",
		"syscall.forkExec", "syscall.Exec",
	};
	/* libc defines them all, so a definition counts only in a static program. */
	bool is_program = !binary_soname(binary) && binary_path(binary)[0] == '/';

	for (size_t i = 0; i < ARRAY_SIZE(loaders); i++)
		if (binary_imports(binary, loaders[i]) ||
		    (is_program && binary_symbol_named(binary, loaders[i])))
			return true;
	return false;
}

static enum phase_search explain(const struct phase_spec *spec, const struct searched_files *files,
				 struct error *err)
{
	scoped_vec VEC(struct binary *) binaries = {};
	bool may_appear = false, has_its_object = false;

	vec_each(object, files) {
		struct binary *binary = object_binary(*object);

		if (!binary)
			continue;
		vec_push(&binaries, binary);
		may_appear = may_appear || can_map_more_code(binary);
		has_its_object |= spec->has_object && phase_searches(spec, binary);
	}
	if (phase_check_found(spec, binaries.items, binaries.count, err)) {
		error_set(err, 0, "%s cannot be timed", spec->text);
		error_advise(err, "`phasetrace list` says why, and what can be");
		return PHASE_MISSING;
	}
	return may_appear && !has_its_object ? PHASE_MAY_APPEAR : PHASE_MISSING;
}

enum phase_search phases_check(const struct phase_specs *specs, const struct probe_sets *sets,
			       const struct searched_files *files, struct error *err)
{
	enum phase_search worst = PHASES_FOUND;

	for (size_t i = 0; i < specs->count && worst != PHASE_MISSING; i++) {
		struct error reason;
		enum phase_search result = probe_sets_found(sets, i)
						   ? PHASES_FOUND
						   : explain(&specs->items[i], files, &reason);

		if (result > worst) {
			worst = result;
			*err = reason;
		}
	}
	return worst;
}
