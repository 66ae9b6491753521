#include "hotspot/jvm.h"

#include "hotspot/collections.h"
#include "hotspot/parts.h"
#include "hotspot/stacks/latencies.h"

static const struct collector_flag {
	const char *flag;
	const char *name;
	enum collector collector;
} collector_flags[] = {
	{ "UseG1GC", "G1", COLLECTOR_G1 },
	{ "UseShenandoahGC", "Shenandoah", COLLECTOR_SHENANDOAH },
	{ "UseZGC", "ZGC" },
	{ "UseParallelGC", "Parallel" },
	{ "UseConcMarkSweepGC", "CMS" },
	{ "UseEpsilonGC", "Epsilon" },
	/* JDK 8 sets no flag for it. */
	{ nullptr, "Serial" },
};

static const struct collector_flag *find_collector(struct vm *vm)
{
	const struct collector_flag *entry = collector_flags;

	while (entry->flag && !vm_flag_on(vm, entry->flag))
		entry++;
	return entry;
}

bool jvm_is_configured(struct vm *vm)
{
	/* Ergonomics sizes the heap right after it has chosen the collector. */
	return vm_flag(vm, "InitialHeapSize", sizeof(u64));
}

struct jvm *jvm_new(struct vm *vm, const struct jvm_settings *settings, struct stream *stream,
		    u32 main_thread)
{
	struct jvm *jvm = xmalloc(sizeof(*jvm));

	*jvm = (struct jvm){
		.vm = vm,
		.release = release_for(vm->version),
		.collector = find_collector(vm)->collector,
		.stream = stream,
		.main_thread = main_thread,
	};
	jvm->collections = collections_new(jvm);
	jvm->latencies = latencies_new(jvm);
	if (!gc_timers_watch(jvm))
		gc_usdt_watch(jvm);
	else if (jvm->collector == COLLECTOR_G1)
		g1_watch(jvm);
	else if (jvm->collector == COLLECTOR_SHENANDOAH)
		shenandoah_watch(jvm);
	safepoints_watch(jvm);
	deoptimisations_watch(jvm);
	if (!method_layout_read(vm, &jvm->method_layout)) {
		jvm_note_unavailable(jvm, "compilations", "it does not describe its methods");
		return jvm;
	}
	compilations_watch(jvm);
	if (settings->compiler_phases)
		compiler_phases_watch(jvm);
	if (settings->inlining)
		inlining_watch(jvm);
	return jvm;
}

void jvm_begin(struct jvm *jvm, u64 now_ns)
{
	struct event event = { EVENT_JVM, jvm->main_thread, now_ns };

	event.jvm = (struct event_jvm){
		.version = jvm->vm->version,
		.release = jvm_string(jvm, jvm->vm->release),
		.collector = jvm_string(jvm, find_collector(jvm->vm)->name),
	};
	jvm->began_ns = now_ns;
	stream_emit(jvm->stream, &event);
}

static void handle_hit(struct jvm *jvm, u32 thread, const struct record_jvm_hit *record,
		       size_t size)
{
	const u8 *copy = (const u8 *)(record + 1), *end = (const u8 *)record + size;

	if (size < sizeof(*record) || record->probe >= jvm->probes.count)
		return;

	const struct probe *probe = &jvm->probes.items[record->probe];
	struct hit hit = { thread, record->jvm.header.time_ns, .unreadable = record->unreadable };

	for (size_t i = 0; i < JVM_VALUES; i++) {
		hit.values[i] = record->values[i];
		hit.copies[i].bytes = copy;
		hit.copies[i].size = MIN(record->copied_bytes[i], end - copy);
		copy += hit.copies[i].size;
	}
	if (probe->handle)
		probe->handle(probe->owner, &hit);
}

static void forget_all(struct jvm *jvm)
{
	vec_each(part, &jvm->parts)
		if (part->forget)
			part->forget(part->self);
}

void jvm_record(struct jvm *jvm, u32 thread, const struct record_header *record, size_t size)
{
	const struct record_jvm *common = (const void *)record;

	if (size < sizeof(*common))
		return;
	if (common->losses > jvm->losses) {
		jvm->losses = common->losses;
		forget_all(jvm);
	}
	if (record->kind == RECORD_JVM_HIT)
		handle_hit(jvm, thread, (const void *)record, size);
	else if (size >= sizeof(struct record_jvm_words))
		collections_add_words(jvm->collections, (const void *)record, size);
}

void jvm_sample(struct jvm *jvm, struct event *sample)
{
	collections_place_sample(jvm->collections, &sample->sample);
	latencies_add_sample(jvm->latencies, sample);
}

void jvm_stop(struct jvm *jvm, u64 now_ns)
{
	jvm->stopped_ns = jvm->stopped_ns ?: now_ns;
}

void jvm_finish(struct jvm *jvm)
{
	struct event event = { EVENT_JVM_END, jvm->main_thread, jvm->stopped_ns,
			       .jvm_end = { jvm->stopped_ns - jvm->began_ns,
					    jvm->compilations_under_way } };

	if (!jvm->began_ns)
		return;
	forget_all(jvm);
	stream_emit(jvm->stream, &event);
	jvm->began_ns = 0;
}

void jvm_free(struct jvm *jvm)
{
	if (!jvm)
		return;
	vec_each(part, &jvm->parts) {
		if (part->clear)
			part->clear(part->self);
		free(part->self);
	}
	vec_free(&jvm->parts);
	vec_free(&jvm->probes);
	interner_free(&jvm->notes);
	vm_close(jvm->vm);
	free(jvm);
}

void *jvm_add_part(struct jvm *jvm, size_t size, void (*forget)(void *), void (*clear)(void *))
{
	vec_push(&jvm->parts, (struct part){ xcalloc(1, size), forget, clear });
	return vec_last(&jvm->parts)->self;
}

bool jvm_add_probes(struct jvm *jvm, const char *feature, void *owner, const struct probe *probes,
		    size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (probes[i].place != AT_USDT && !jvm_symbol(jvm, probes[i].name))
			return false;
	for (size_t i = 0; i < count; i++) {
		vec_push(&jvm->probes, probes[i]);
		vec_last(&jvm->probes)->owner = owner;
		vec_last(&jvm->probes)->feature = feature;
	}
	return true;
}

void jvm_note_unavailable(struct jvm *jvm, const char *feature, const char *reason)
{
	if (intern_find(&jvm->notes, feature, strlen(feature)))
		return;
	intern(&jvm->notes, feature, strlen(feature));
	stream_note(jvm->stream, "JVM %s gives no %s: %s.", jvm->vm->release, feature, reason);
}

void jvm_note_no_symbols(struct jvm *jvm, const char *feature)
{
	jvm_note_unavailable(jvm, feature,
			     jvm_symbol(jvm, "_ZN7Threads9create_vmEP14JavaVMInitArgsPb")
				     ? "its libjvm.so lacks the functions to probe"
				     : "its libjvm.so is stripped, so install its debug symbols");
}

struct def_frame jvm_hit_method(struct jvm *jvm, const struct hit *hit, u32 index)
{
	const char *parts[METHOD_PARTS] = {};
	struct def_frame frame = {};
	size_t size = hit->copies[index].size, at = 0;

	if (!hit_text(hit, index))
		return frame;

	scoped_free char *texts = xmemdup(hit->copies[index].bytes, size, size);

	for (int part = 0; part < METHOD_PARTS && at < size; part++) {
		char *text = texts + at;

		at += strlen(text) + 1;
		method_text_to_utf8(text);
		parts[part] = text;
	}
	method_name_frame(jvm->stream->catalog, parts, &frame);
	return frame;
}

u32 jvm_frame(struct jvm *jvm, struct def_frame frame)
{
	frame.kind = FRAME_JAVA_INTERPRETED;
	return frame.function ? catalog_add_frame(jvm->stream->catalog, &frame) : 0;
}
