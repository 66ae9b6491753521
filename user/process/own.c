#include "process/own.h"

#include <sys/resource.h>
#include <sys/syscall.h>

#include <linux/capability.h>

#include "process/proc_fs.h"

/* The default of fs.nr_open, which no process may exceed. */
constexpr int MOST_DESCRIPTORS = 1 << 20;
/* Enough to keep up with targets that saturate every CPU. */
constexpr int URGENT_NICENESS = -10;

bool own_has_capability(int capability)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	syscall(SYS_capget, &header, sets);
	return sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

bool own_check_clock(struct error *err)
{
	/* It begins "monotonic SECONDS NANOSECONDS". */
	scoped_free char *offsets = proc_read(getpid(), "timens_offsets");

	if (!offsets || strcspn(offsets, "123456789") > strcspn(offsets, "\n"))
		return true;
	error_set(err, 0, "our time namespace has another clock than the kernel");
	return error_advise(err, "trace from outside it, where its processes can still be targets");
}

void own_raise_priority(void)
{
	if (!getpriority(PRIO_PROCESS, gettid()))
		setpriority(PRIO_PROCESS, gettid(), URGENT_NICENESS);
}

u64 own_raise_descriptor_limit(void)
{
	struct rlimit limit = {};

	getrlimit(RLIMIT_NOFILE, &limit);
	/* Going past the hard limit takes CAP_SYS_RESOURCE. */
	if (limit.rlim_max < MOST_DESCRIPTORS &&
	    !setrlimit(RLIMIT_NOFILE, &(struct rlimit){ MOST_DESCRIPTORS, MOST_DESCRIPTORS }))
		return MOST_DESCRIPTORS;
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
	return limit.rlim_max;
}

struct code_search {
	struct objects *objects;
	u64 address;
	struct mapping *found;
};

static void open_if_sought(void *context, const struct mapped_file *file)
{
	struct code_search *search = context;

	if (file->start <= search->address && search->address < file->end)
		*search->found = objects_open(search->objects, getpid(), 0, file);
}

bool own_code_find(struct objects *objects, void (*function)(void), struct mapping *code, u64 *bias,
		   struct error *err)
{
	*code = (struct mapping){};
	proc_visit_code(getpid(), open_if_sought,
			&(struct code_search){ objects, (u64)function, code });
	if (mapping_bias(code, bias))
		return true;
	error_set(err, 0, "cannot read our own executable, to try probes on it");
	return error_advise(err, "make it readable");
}
