/* M(ID, name, type, help, labels...) */
#pragma once

/* clang-format off */
#define METRICS(M) \
	M(PHASE_DURATION, "phasetrace_phase_duration_seconds", HISTOGRAM, \
	  "Duration of finished spans. Time inside recursive spans is in the sum once.", \
	  "phase", "process") \
	M(PHASE_UNFINISHED, "phasetrace_phase_unfinished_total", COUNTER, \
	  "Spans that never returned.", "phase", "process") \
	M(PHASE_ITEMS, "phasetrace_phase_items_total", COUNTER, \
	  "Work items of the phases that count them.", "phase", "process") \
	M(PHASE_STATE, "phasetrace_phase_state_seconds_total", COUNTER, \
	  "Time of spans, by whether the thread was running, runnable, throttled or blocked.", \
	  "phase", "process", "state") \
	M(PHASE_IMBALANCE, "phasetrace_phase_imbalance_ratio", GAUGE, \
	  "The busiest worker's time over the average worker's, in the last ten seconds with spans.", \
	  "phase", "process") \
	M(PHASE_UNPROBED, "phasetrace_phase_unprobed_seconds_total", COUNTER, \
	  "Time for which the overhead guard had a phase's probes out.", "phase", "process") \
	M(CYCLE_DURATION, "phasetrace_cycle_duration_seconds", HISTOGRAM, \
	  "Duration of cycles and garbage collections.", "cycle", "process") \
	M(CYCLE_IMBALANCE, "phasetrace_cycle_imbalance_seconds_total", COUNTER, \
	  "The slowest worker's time less the average worker's, summed over cycles.", \
	  "cycle", "phase", "process") \
	M(JVMS, "phasetrace_jvms", GAUGE, "JVMs that are being watched.") \
	M(GC_PAUSE, "phasetrace_jvm_gc_pause_seconds", HISTOGRAM, \
	  "Duration of garbage collection pauses.", "pause", "process") \
	M(SAFEPOINT_REACH, "phasetrace_jvm_safepoint_reach_seconds", HISTOGRAM, \
	  "Time until every thread had stopped for a safepoint.", "process") \
	M(COMPILATIONS, "phasetrace_jvm_compilations_total", COUNTER, \
	  "JIT compilations.", "compiler", "process") \
	M(DEOPTIMISATIONS, "phasetrace_jvm_deoptimizations_total", COUNTER, \
	  "Uncommon traps.", "reason", "process") \
	M(SAMPLES, "phasetrace_samples_total", COUNTER, "Stack samples.", "process") \
	M(STACKS_INCOMPLETE, "phasetrace_stacks_incomplete_total", COUNTER, \
	  "Samples whose stack did not reach the thread's entry point.") \
	M(SAMPLES_LOST, "phasetrace_samples_lost_total", COUNTER, "Samples that were dropped.") \
	M(EVENTS_LOST, "phasetrace_events_lost_total", COUNTER, "Other events that were dropped.") \
	M(PROBE_COST, "phasetrace_probe_cost_seconds_total", COUNTER, \
	  "Time that the probes of phases have added to the targets.") \
	M(RECORDINGS, "phasetrace_recordings_total", COUNTER, "Flight recordings written.") \
	M(RECORDING_FAILURES, "phasetrace_recording_failures_total", COUNTER, \
	  "Flight recordings that could not be written.") \
	M(OWN_CPU, "process_cpu_seconds_total", COUNTER, "The collector's CPU time.") \
	M(OWN_MEMORY, "process_resident_memory_bytes", GAUGE, "The collector's resident memory.")
/* clang-format on */
