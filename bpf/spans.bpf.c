#include "open_spans.h"

__noinline int open_phases_find(__u64 sp, __u64 r14, struct open_phases *found)
{
	if (found)
		*found = (struct open_phases){ 0, current_thread() != NULL };
	return 0;
}
