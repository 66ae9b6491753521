/* The jdk.* types have the names and fields that the JDK gives them, less those that we lack. */
#include "output/jfr/types.h"

/* clang-format off */
#define START { "startTime", JFR_LONG, "Start Time", JFR_INSTANT }
#define DURATION { "duration", JFR_LONG, "Duration", JFR_TICKS }
#define THREAD { "eventThread", JFR_THREAD, "Event Thread" }
#define STACK { "stackTrace", JFR_STACK_TRACE, "Stack Trace" }
#define GC_ID { "gcId", JFR_INT, "GC Identifier" }
#define COMPILE_ID { "compileId", JFR_INT, "Compilation Identifier" }
#define SAFEPOINT_ID { "safepointId", JFR_LONG, "Safepoint Identifier" }
#define NAME { "name", JFR_STRING, "Name" }
#define PHASE { "phase", JFR_STRING, "Phase" }
#define WORKER { "worker", JFR_LONG, "Worker" }
#define ITEMS { "items", JFR_LONG, "Work Items" }
#define VALUE { "value", JFR_STRING }
#define SAMPLE_FIELDS START, { "sampledThread", JFR_THREAD, "Thread" }, STACK, \
	{ "state", JFR_THREAD_STATE, "Thread State" }

#define JVM "Java Virtual Machine"
#define PROFILING { JVM, "Profiling" }
#define SAFEPOINTS { JVM, "Runtime", "Safepoint" }
#define GC_PHASES { JVM, "GC", "Phases" }
#define COMPILER { JVM, "Compiler" }
#define OURS { "phasetrace" }

const struct jfr_class jfr_classes[JFR_TYPE_COUNT] = {
	[JFR_BOOLEAN] = { "boolean" },
	[JFR_BYTE] = { "byte" },
	[JFR_CHAR] = { "char" },
	[JFR_SHORT] = { "short" },
	[JFR_INT] = { "int" },
	[JFR_LONG] = { "long" },
	[JFR_FLOAT] = { "float" },
	[JFR_DOUBLE] = { "double" },
	[JFR_STRING] = { "java.lang.String" },

	[JFR_LABEL] = { "jdk.jfr.Label", { VALUE }, .annotation = true },
	[JFR_CATEGORY] = { "jdk.jfr.Category", { { "value", JFR_STRING, .array = true } },
		.annotation = true },
	[JFR_CONTENT_TYPE] = { "jdk.jfr.ContentType", .annotation = true },
	[JFR_TIMESTAMP] = { "jdk.jfr.Timestamp", { VALUE },
		.annotation = true, .content_type = true },
	[JFR_TIMESPAN] = { "jdk.jfr.Timespan", { VALUE },
		.annotation = true, .content_type = true },
	[JFR_DATA_AMOUNT] = { "jdk.jfr.DataAmount", { VALUE },
		.annotation = true, .content_type = true },

	[JFR_THREAD] = { "java.lang.Thread", {
		{ "osName", JFR_STRING, "OS Thread Name" },
		{ "osThreadId", JFR_LONG, "OS Thread Id" },
		{ "javaName", JFR_STRING, "Java Thread Name" },
		{ "javaThreadId", JFR_LONG, "Java Thread Id" },
		{ "group", JFR_THREAD_GROUP, "Java Thread Group" },
		{ "virtual", JFR_BOOLEAN, "Virtual Thread" },
	}, "Thread", .pooled = true },
	[JFR_THREAD_GROUP] = { "jdk.types.ThreadGroup", {
		{ "parent", JFR_THREAD_GROUP, "Parent" }, NAME,
	}, "Thread Group", .pooled = true },
	[JFR_THREAD_STATE] = { "jdk.types.ThreadState", { NAME },
		"Java Thread State", .pooled = true, .simple = true },
	[JFR_STACK_TRACE] = { "jdk.types.StackTrace", {
		{ "truncated", JFR_BOOLEAN, "Truncated" },
		{ "frames", JFR_STACK_FRAME, "Stack Frames", .array = true },
	}, "Stacktrace", .pooled = true },
	[JFR_STACK_FRAME] = { "jdk.types.StackFrame", {
		{ "method", JFR_METHOD, "Java Method" },
		{ "lineNumber", JFR_INT, "Line Number" },
		{ "bytecodeIndex", JFR_INT, "Bytecode Index" },
		{ "type", JFR_FRAME_TYPE, "Frame Type" },
	} },
	[JFR_FRAME_TYPE] = { "jdk.types.FrameType", { { "description", JFR_STRING, "Description" } },
		"Frame type", .pooled = true, .simple = true },
	[JFR_METHOD] = { "jdk.types.Method", {
		{ "type", JFR_CLASS, "Type" },
		{ "name", JFR_SYMBOL, "Name" },
		{ "descriptor", JFR_SYMBOL, "Descriptor" },
		{ "modifiers", JFR_INT, "Access Modifiers" },
		{ "hidden", JFR_BOOLEAN, "Hidden" },
	}, "Java Method", .pooled = true },
	[JFR_CALLEE_METHOD] = { "jdk.types.CalleeMethod", {
		{ "type", JFR_STRING, "Class" },
		{ "name", JFR_STRING, "Method Name" },
		{ "descriptor", JFR_STRING, "Method Descriptor" },
	} },
	[JFR_CLASS] = { "java.lang.Class", {
		{ "classLoader", JFR_CLASS_LOADER, "Class Loader" },
		{ "name", JFR_SYMBOL, "Name" },
		{ "package", JFR_PACKAGE, "Package" },
		{ "modifiers", JFR_INT, "Access Modifiers" },
	}, "Java Class", .pooled = true },
	[JFR_CLASS_LOADER] = { "jdk.types.ClassLoader", {
		{ "type", JFR_CLASS, "Type" },
		{ "name", JFR_SYMBOL, "Name" },
	}, "Java Class Loader", .pooled = true },
	[JFR_PACKAGE] = { "jdk.types.Package", { { "name", JFR_SYMBOL, "Name" } },
		"Package", .pooled = true },
	[JFR_SYMBOL] = { "jdk.types.Symbol", { { "string", JFR_STRING, "String" } },
		"Symbol", .pooled = true, .simple = true },

	[JFR_EXECUTION_SAMPLE] = { "jdk.ExecutionSample", { SAMPLE_FIELDS },
		"Method Profiling Sample", PROFILING },
	[JFR_NATIVE_METHOD_SAMPLE] = { "jdk.NativeMethodSample", { SAMPLE_FIELDS },
		"Method Profiling Sample Native", PROFILING },
	[JFR_CPU_TIME_SAMPLE] = { "jdk.CPUTimeSample", {
		START, STACK, THREAD,
		{ "failed", JFR_BOOLEAN, "Failed" },
		{ "samplingPeriod", JFR_LONG, "CPU Time Sampling Period", JFR_TICKS },
		{ "biased", JFR_BOOLEAN, "Biased" },
	}, "CPU Time Method Sample", PROFILING },
	[JFR_CPU_TIME_SAMPLES_LOST] = { "jdk.CPUTimeSamplesLost", {
		START, { "lostSamples", JFR_INT, "Lost Samples" }, THREAD,
	}, "CPU Time Method Profiling Lost Samples", PROFILING },
	[JFR_SAFEPOINT_LATENCY] = { "jdk.SafepointLatency", {
		START, DURATION, THREAD, STACK,
		{ "threadState", JFR_STRING, "VM Thread State" },
	}, "Safepoint Latency", SAFEPOINTS },
	[JFR_SAFEPOINT_SYNCHRONIZATION] = { "jdk.SafepointStateSynchronization", {
		START, DURATION, THREAD, SAFEPOINT_ID,
	}, "Safepoint State Synchronization", SAFEPOINTS },
	[JFR_VM_OPERATION] = { "jdk.ExecuteVMOperation", {
		START, DURATION, THREAD,
		{ "operation", JFR_STRING, "Operation" },
		{ "safepoint", JFR_BOOLEAN, "At Safepoint" },
		SAFEPOINT_ID,
	}, "VM Operation", { JVM, "Runtime" } },
	[JFR_GARBAGE_COLLECTION] = { "jdk.GarbageCollection", {
		START, DURATION, THREAD, GC_ID, NAME,
		{ "cause", JFR_STRING, "Cause" },
		{ "sumOfPauses", JFR_LONG, "Sum of Pauses", JFR_TICKS },
		{ "longestPause", JFR_LONG, "Longest Pause", JFR_TICKS },
	}, "Garbage Collection", { JVM, "GC", "Collector" } },
	[JFR_GC_PHASE_PAUSE] = { "jdk.GCPhasePause", { START, DURATION, THREAD, GC_ID, NAME },
		"GC Phase Pause", GC_PHASES },
	[JFR_GC_PHASE_PARALLEL] = { "jdk.GCPhaseParallel", {
		START, DURATION, THREAD, GC_ID,
		{ "gcWorkerId", JFR_INT, "GC Worker Identifier" }, NAME,
	}, "GC Phase Parallel", GC_PHASES },
	[JFR_COMPILATION] = { "jdk.Compilation", {
		START, DURATION, THREAD, COMPILE_ID,
		{ "compiler", JFR_STRING, "Compiler" },
		{ "method", JFR_METHOD, "Method" },
		{ "compileLevel", JFR_SHORT, "Compilation Level" },
		{ "succeded", JFR_BOOLEAN, "Succeeded" }, /* The JDK's spelling. */
		{ "isOsr", JFR_BOOLEAN, "On Stack Replacement" },
		{ "codeSize", JFR_LONG, "Compiled Code Size", JFR_BYTES },
		{ "inlinedBytes", JFR_LONG, "Inlined Code Size", JFR_BYTES },
	}, "Compilation", COMPILER },
	[JFR_COMPILATION_FAILURE] = { "jdk.CompilationFailure", {
		START, THREAD, { "failureMessage", JFR_STRING, "Failure Message" }, COMPILE_ID,
	}, "Compilation Failure", COMPILER },
	[JFR_COMPILER_PHASE] = { "jdk.CompilerPhase", {
		START, DURATION, THREAD, PHASE, COMPILE_ID,
		{ "phaseLevel", JFR_SHORT, "Phase Level" },
	}, "Compiler Phase", COMPILER },
	[JFR_COMPILER_INLINING] = { "jdk.CompilerInlining", {
		START, THREAD, COMPILE_ID,
		{ "caller", JFR_METHOD, "Caller Method" },
		{ "callee", JFR_CALLEE_METHOD, "Callee Method" },
		{ "succeeded", JFR_BOOLEAN, "Succeeded" },
		{ "message", JFR_STRING, "Message" },
		{ "bci", JFR_INT, "Bytecode Index" },
	}, "Method Inlining", { JVM, "Compiler", "Optimization" } },
	[JFR_DEOPTIMIZATION] = { "jdk.Deoptimization", {
		START, THREAD,
		{ "compiler", JFR_STRING, "Compiler" },
		{ "method", JFR_METHOD, "Method" },
		{ "lineNumber", JFR_INT, "Line Number" },
		{ "bci", JFR_INT, "Bytecode Index" },
		{ "reason", JFR_STRING, "Reason" },
		{ "action", JFR_STRING, "Action" },
	}, "Deoptimization", COMPILER },

	[JFR_SPAN] = { "phasetrace.Span", {
		START, DURATION, THREAD, PHASE, WORKER, ITEMS,
		{ "count", JFR_LONG, "Spans Merged Into It" },
		{ "gaps", JFR_LONG, "Time Between Them", JFR_TICKS },
	}, "Phase Span", OURS },
	[JFR_PHASE_SUMMARY] = { "phasetrace.PhaseSummary", {
		START, THREAD, PHASE, WORKER,
		{ "count", JFR_LONG, "Finished Spans" },
		{ "unfinished", JFR_LONG, "Unfinished Spans" },
		{ "sum", JFR_LONG, "Total Time", JFR_TICKS },
		{ "self", JFR_LONG, "Self Time", JFR_TICKS },
		ITEMS,
	}, "Phase Summary", OURS },
	[JFR_CYCLE] = { "phasetrace.Cycle", {
		START, DURATION, THREAD, PHASE, { "id", JFR_LONG, "Cycle" },
	}, "Cycle", OURS },
	[JFR_SLOW_CALL] = { "phasetrace.SlowCall", { START, DURATION, THREAD, STACK, PHASE },
		"Slow Call", OURS },
	[JFR_WAIT] = { "phasetrace.Wait", {
		START, DURATION, THREAD, STACK, PHASE,
		{ "reason", JFR_STRING, "Reason" },
		{ "other", JFR_STRING, "Waker, or Holder of the CPU" },
		{ "samples", JFR_LONG, "Off-CPU Samples" },
	}, "Time Off the CPU", OURS },
	[JFR_NOTE] = { "phasetrace.Note", { START, { "text", JFR_STRING, "Text" } }, "Note", OURS },
	[JFR_QUALITY] = { "phasetrace.Quality", {
		START,
		{ "samples", JFR_LONG, "Samples Delivered" },
		{ "samplesLost", JFR_LONG, "Samples Lost" },
		{ "stacksComplete", JFR_LONG, "Complete Stacks" },
		{ "eventsLost", JFR_LONG, "Other Events Lost" },
	}, "Data Quality", OURS },
};
/* clang-format on */
