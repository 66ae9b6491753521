"""A made-up run with every kind of event, awkward names and losses, as no real one has at will."""

from synthetic import FROM_RUNTIME, MS, SECOND, WALL, Recording

US = 1_000
IS_PAUSE = 2
NO_MAPPING = 2
IN_JAVA, IN_NATIVE = 2, 3
APPROXIMATE = 1
EXPLAINS, EVERY_WAIT, PROFILES = 1, 2, 4
RUNQUEUE, LOCK = 0, 2
INTERPRETED, C2, JAVA_NATIVE = 5, 7, 10

# Each would do harm in some output, if it were not kept as text.
MARKUP = '</script><!--<script><img src=x onerror="document.title=1">'
FORMULA = '=1+2,"quoted"'
ESCAPES = b"red\x1b[31m\nline\xff"
ESCAPES_SHOWN = r"red\x1b[31m\x0aline\xff"


def native(*functions):
    return [dict(function=name, object="/bin/app", file="app.c", line=len(name))
            for name in functions]


def add_span(recording, thread, path, start, duration, cycle):
    recording.span(thread, path, start, duration, cycle)
    recording.summary(thread, path, [duration], start + duration)


def add_pool(recording):
    """Three workers in four cycles. The last worker is slow, and slowest in the third cycle."""
    main, *workers = [recording.thread(100 + place, name, process="pool")
                      for place, name in enumerate(["main", "steady", FORMULA, MARKUP])]
    inner = f"work>{FORMULA}"
    for cycle in range(1, 5):
        start = cycle * 100 * MS
        recording.begin_cycle(main, start, cycle)
        for place, worker in enumerate(workers):
            length = (10 if place < 2 else 40 if cycle == 3 else 20) * MS
            leaf = ["scan", FORMULA, "straggle" if cycle == 3 else MARKUP][place]
            recording.samples(worker, 2, *native("start", "work", ESCAPES), time=start + 2 * MS,
                              nest=inner, cycle=cycle)
            recording.samples(worker, length // MS, *native("start", "work", leaf),
                              time=start + 5 * MS, nest="work", cycle=cycle)
            add_span(recording, worker, inner, start + 2 * MS, 2 * MS, cycle)
            add_span(recording, worker, "work", start + MS, length, cycle)
        recording.end_cycle(main, start + length + 2 * MS, cycle)
    recording.samples(main, 3, time=600 * MS, end=NO_MAPPING)
    recording.event("slow_call", workers[2], 301 * MS, nest=recording.nest("work"),
                    duration_ns=40 * MS, stack=recording.stack(MARKUP))
    recording.event("loss", workers[0], 700 * MS, samples=7, events=2)
    recording.event("note", 0, 700 * MS, text=f"Could not read {MARKUP}.")


def java_thread(recording, tid, name):
    return recording.thread(tid, name, pid=200, process="java")


def add_collection(recording, cycle, start):
    vm = java_thread(recording, 202, "VM Thread")
    about = dict(id=cycle + 10, name="Pause Young (Normal)", cause="G1 Evacuation Pause")
    recording.begin_cycle(vm, start, cycle, flags=FROM_RUNTIME | IS_PAUSE, **about)
    recording.row(vm, "Object Copy", [3 * MS, 4 * MS], cycle)
    for worker in range(2):
        recording.event("gc_worker", java_thread(recording, 210 + worker, f"GC Thread#{worker}"),
                        start + 100 * US, cycle=cycle, worker=worker, duration_ns=5 * MS)
    recording.event("gc_pause", vm, start, cycle=cycle, duration_ns=6 * MS, **about)
    recording.end_cycle(vm, start + 6 * MS, cycle)
    recording.event("safepoint", vm, start - MS, operation="G1CollectForAllocation",
                    reach_ns=900 * US, inside_ns=7 * MS)


def add_compilation(recording, method, callee):
    compiler = java_thread(recording, 203, "C2 CompilerThread0")
    recording.event("inlining", compiler, 31 * MS, compilation=9, caller=method, callee=callee,
                    depth=1, succeeded=1, message="inline (hot)")
    recording.event("compiler_phase", compiler, 31 * MS, compilation=9, compiler="c2",
                    name="parse", level=1, duration_ns=MS)
    recording.event("compilation_failure", compiler, 33 * MS, compilation=9, reason="retry")
    recording.event("compilation", compiler, 30 * MS, id=9, method=method, compiler="c2", tier=4,
                    osr_bci=0, succeeded=1, duration_ns=8 * MS, code_bytes=640)


def add_jvm(recording):
    main = java_thread(recording, 201, "main")
    run = dict(function="app/Main.run", kind=INTERPRETED, descriptor="(I)V", line=12, bci=3)
    get = dict(function="java/util/HashMap.get", kind=C2, line=556, bci=0,
               descriptor="(Ljava/lang/Object;)Ljava/lang/Object;")
    read = dict(function="app/Main.read", kind=JAVA_NATIVE, descriptor="(Lbroken")
    recording.event("jvm", main, 0, version=17, release="17.0.9+9", collector="G1")
    recording.samples(main, 30, "JavaMain", run, get, time=10 * MS, state=IN_JAVA)
    recording.samples(main, 5, "JavaMain", run, read, time=20 * MS, state=IN_NATIVE,
                      flags=APPROXIMATE, virtual_thread=77)
    recording.event("safepoint_latency", main, 10 * MS, stack=recording.stack(run), state=IN_JAVA,
                    latency_ns=2 * MS)
    for cycle in (1, 2):
        add_collection(recording, cycle, cycle * 250 * MS)
    add_compilation(recording, recording.define("frame", **run), recording.define("frame", **get))
    recording.event("deoptimisation", main, 50 * MS, method=recording.define("frame", **run),
                    compiler="c2", reason="unstable_if", action="reinterpret")
    recording.event("jvm_end", main, 900 * MS, watched_ns=900 * MS)


def everything(path):
    recording = Recording(sample_event="cpu-clock")
    add_pool(recording)
    add_jvm(recording)
    return recording.save(path)


def waiting(path):
    """A wall-clock profile of a 10 ms span, that waits 2 ms for a CPU and then 3 ms for a lock."""
    recording = Recording(sample_event="cpu-clock", scheduling=EXPLAINS | EVERY_WAIT | PROFILES)
    thread = recording.thread(101)
    recording.begin_cycle(thread, 0)
    recording.samples(thread, 5, "work", nest="work", cycle=1)
    for kind, start, length, other in (RUNQUEUE, 1, 2, "hog"), (LOCK, 5, 3, "holder"):
        recording.event("wait", thread, start * MS, kind=kind, duration_ns=length * MS, cycle=1,
                        other_name=other, nest=recording.nest("work"), samples=length,
                        sampled_ns=length * MS, stack=recording.stack("work", f"[{other}]"))
    add_span(recording, thread, "work", 0, 10 * MS, 1)
    recording.event("split", thread, 10 * MS, nest=recording.nest("work"), duration_ns=10 * MS,
                    runqueue_ns=2 * MS, lock_ns=3 * MS)
    recording.end_cycle(thread, 10 * MS)
    return recording.save(path)


def out_of_order(directory):
    """Two hosts' recordings with a cycle 1 ms in. The second started 60 s before the first."""
    for host, wall in ("late", WALL + 60 * SECOND), ("early", WALL):
        recording = Recording(host=host, wall=wall)
        recording.begin_cycle(recording.thread(1), MS, name=host)
        recording.end_cycle(recording.thread(1), 2 * MS)
        yield recording.save(directory / host)
