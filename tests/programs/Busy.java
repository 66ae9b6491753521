import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.function.LongUnaryOperator;

/** Workloads to sample. The arguments are pairs: a workload, and its CPU time in milliseconds. */
public class Busy {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static volatile long sink;
    static volatile boolean done;
    public static long budgetNs;
    static IntSupplier successor;

    public static long now() {
        return THREADS.getCurrentThreadCpuTime();
    }

    static void repeat(Runnable work) {
        for (long end = now() + budgetNs; now() < end;)
            work.run();
    }

    static long stir(long turns) {
        long x = sink | 1;
        for (long i = 0; i < turns; i++)
            x = (x ^ x >>> 7) * 31 + i;
        return x;
    }

    static void sixty() {
        sink = stir(6_000_000);
    }

    static void thirty() {
        sink = stir(3_000_000);
    }

    static void ten() {
        sink = stir(1_000_000);
    }

    /** Prints the CPU time of each part. */
    static void split() {
        Runnable[] parts = { Busy::sixty, Busy::thirty, Busy::ten };
        long[] spent = new long[parts.length];
        repeat(() -> {
            for (int i = 0; i < parts.length; i++) {
                long start = now();
                parts[i].run();
                spent[i] += now() - start;
            }
        });
        System.out.println("split " + spent[0] + " " + spent[1] + " " + spent[2]);
    }

    static final LongUnaryOperator[] STEPS = {
        x -> x + 1, x -> x * 3, x -> x ^ 5, x -> x - 7, x -> ~x, x -> x >>> 1, x -> x | 9,
    };

    static long callSite(LongUnaryOperator step, long x) {
        return step.applyAsLong(x);
    }

    /** Nearly all of its time is in dispatch stubs, prologues and epilogues. */
    static void megamorphic() {
        repeat(() -> {
            long x = 0;
            for (int i = 0; i < 100_000; i++)
                x = callSite(STEPS[i % STEPS.length], x);
            sink = x;
        });
    }

    /** Exceptions, allocation, copies, reflection and collections. */
    static void mixed() {
        List<Object> kept = new ArrayList<>();
        repeat(() -> {
            for (int i = 0; i < 200; i++) {
                try {
                    sink += (Integer) Integer.class.getMethod("valueOf", String.class)
                        .invoke(null, i % 8 == 0 ? "x" : "7");
                } catch (ReflectiveOperationException e) {
                    sink += e.hashCode();
                }
                kept.add(Arrays.copyOf(new Object[50], 500));
                kept.add(("item " + i).toUpperCase().split(" "));
            }
            if (kept.size() > 8000)
                kept.subList(0, 4000).clear();
        });
    }

    /** Each copy of it has another number in its name. */
    public static class Plugin0000 implements IntSupplier {
        static int turn(int depth, int limit) {
            if (depth > 0)
                return turn(depth - 1, limit) + 1;
            return limit == 20_000 ? Integer.bitCount(limit) : limit;
        }

        /** Each rare branch is an uncommon trap that undoes the code compiled so far. */
        public int getAsInt() {
            int sum = 0;
            for (int i = 0; i < 100_000; i++) {
                sum += turn(4, i);
                if (i == 70_000)
                    sum ^= 1;
                if (i == 90_000)
                    sum ^= 2;
            }
            return sum;
        }
    }

    static class Loader extends ClassLoader {
        IntSupplier copy(String original, int number) throws ReflectiveOperationException {
            byte[] bytes = original.replace("Plugin0000", String.format("Plugin%04d", number))
                .getBytes(java.nio.charset.StandardCharsets.ISO_8859_1);
            return (IntSupplier) defineClass(null, bytes, 0, bytes.length).getConstructor()
                .newInstance();
        }
    }

    static void even(IntSupplier plugin) {
        sink = plugin.getAsInt();
    }

    static void odd(IntSupplier plugin) {
        sink = plugin.getAsInt();
    }

    static String classFile(String name) throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (InputStream in = Busy.class.getResourceAsStream(name + ".class")) {
            for (int b; (b = in.read()) >= 0;)
                bytes.write(b);
        }
        return bytes.toString("ISO-8859-1");
    }

    /** Loads, compiles, deoptimises and unloads one class after another. */
    static void storm() throws Exception {
        String original = classFile("Busy$Plugin0000");
        long end = now() + budgetNs;
        for (int number = 1; now() < end; number++) {
            if (number % 2 == 0)
                even(new Loader().copy(original, number));
            else
                odd(new Loader().copy(original, number));
            if (number % 3 == 0)
                System.gc();
        }
    }

    /** Its time goes to native code that nothing else runs. */
    public static class ZipPlugin0000 implements IntSupplier {
        public int getAsInt() {
            byte[] data = new byte[1 << 20];
            java.util.zip.Deflater deflater = new java.util.zip.Deflater();
            for (long end = now() + budgetNs; now() < end;) {
                deflater.setInput(data);
                deflater.deflate(data);
            }
            deflater.end();
            return 0;
        }
    }

    static void zip() {
        sink = new ZipPlugin0000().getAsInt();
    }

    /** Runs a class, unloads it, and leaves another in its memory. */
    static void replace() throws Exception {
        String original = classFile("Busy$ZipPlugin0000");
        odd(new Loader().copy(original, 1));
        System.gc();
        successor = new Loader().copy(original, 2);
        System.out.println("replaced");
    }

    static void resumed() {
        for (int i = 0; i < 20; i++) {
            Thread.yield();
            sink = stir(50_000);
        }
    }

    static int nest(int depth) {
        if (depth > 0)
            return nest(depth - 1) + 1;
        resumed();
        return 0;
    }

    /** Prints the ids of the threads. Their callers stay frozen after each yield. */
    static void virtual() throws Exception {
        long end = System.nanoTime() + budgetNs;
        Runnable task = () -> {
            for (int i = 0; i < 100 || System.nanoTime() < end; i++)
                nest(30);
        };
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 3; i++)
            threads.add((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class)
                .invoke(null, task));
        System.out.print("virtual");
        for (Thread thread : threads) {
            thread.join();
            System.out.print(" " + thread.getId());
        }
        System.out.println();
    }

    /** C2 leaves a counted loop without a safepoint poll, unless the collector asks for one. */
    static int unpolled(int turns) {
        int x = (int) sink | 1;
        for (int i = 0; i < turns; i++)
            x = (x ^ x >>> 7) * 31 + i;
        return x;
    }

    static void laggard() throws Exception {
        for (int i = 0; i < 20_000; i++)
            sink = unpolled(100);
        Thread collector = new Thread(() -> {
            while (!done) {
                System.gc();
                java.util.concurrent.locks.LockSupport.parkNanos(2_000_000);
            }
        });
        collector.start();
        repeat(() -> sink = unpolled(20_000_000));
        done = true;
        collector.join();
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < arguments.length; i += 2) {
            budgetNs = Long.parseLong(arguments[i + 1]) * 1_000_000;
            switch (arguments[i]) {
            case "split": split(); break;
            case "megamorphic": megamorphic(); break;
            case "mixed": mixed(); break;
            case "storm": storm(); break;
            case "zip": zip(); break;
            case "replace": replace(); break;
            case "virtual": virtual(); break;
            case "laggard": laggard(); break;
            case "await": System.in.read(); break;
            default: throw new IllegalArgumentException(arguments[i]);
            }
        }
    }
}
