/* The one program on every probe in libjvm. Its cookie says what to read there. */
#include "hotspot_records.h"
#include "operand.h"

DEFINE_HASH(jvm_sites, __u64, struct jvm_site, 1);

__u64 jvm_losses;

SEC("uprobe.s")
int on_jvm_site(struct pt_regs *regs)
{
	__u64 now_ns = bpf_ktime_get_ns(), cookie = bpf_get_attach_cookie(regs);
	const struct jvm_site *site = bpf_map_lookup_elem(&jvm_sites, &cookie);

	if (!site || !condition_holds(site->site.condition, regs->flags) ||
	    !site_filter_passes(&site->site))
		return 0;

	const struct thread_state *thread = current_thread();

	if (!thread || thread->process != site->process)
		return 0;

	struct record_jvm_hit hit = {
		.jvm.header = record_header(RECORD_JVM_HIT, thread, now_ns),
		.probe = site->probe,
	};
	__u32 copies = 0;

	for (__u32 i = 0; i < JVM_VALUES; i++) {
		__u32 read = site_read(&site->site, OPERAND_ARGUMENT + i, &hit.values[i]);

		hit.unreadable |= (read ^ 1) << i;
		copies |= site->copies[i];
	}

	__u64 object = hit.values[0] ?: site->times.object;
	bool lacks_object = site->actions & JVM_NOTE_TIMES && !object;

	if (site->actions & JVM_NOTE_TIMES)
		jvm_note_times(object);
	if (site->actions & JVM_SEND_TIMES)
		jvm_send_times(&site->times, &hit.jvm.header);
	if (copies)
		jvm_send_with_copies(site, &hit);
	else if (site->actions & JVM_SEND_HIT)
		jvm_send(&hit.jvm, sizeof(hit), lacks_object ? SEND_BULK_NOW : SEND_BULK);
	return 0;
}
