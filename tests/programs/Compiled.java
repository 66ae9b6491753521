import java.util.TreeMap;

/** Has methods compiled, fail to compile and deoptimise, and holds up a safepoint. */
public class Compiled {
    static volatile long result;
    static volatile boolean lagging;
    static volatile boolean done;

    interface Shape { int area(); }
    static class Square implements Shape { public int area() { return 4; } }
    static class Circle implements Shape { public int area() { return 3; } }
    static class Line implements Shape { public int area() { return 0; } }

    /** Each new class and each new branch is an uncommon trap. */
    static int surprised(Shape shape, int mode) {
        if (mode == 1)
            return shape.area() * 7;
        return shape.area();
    }

    /** Its name needs four bytes in UTF-8, and six in a class file. */
    static int \uD835\uDC65(int value) {
        return value * 31 + 1;
    }

    static long trap(Shape shape, int mode) {
        long sum = 0;
        for (int i = 0; i < 200_000; i++)
            sum += surprised(shape, mode) + \uD835\uDC65(i);
        return sum;
    }

    /** Too much for C2 under the node limit that the tests set. */
    static long large(long[] a, int n) {
        long sum = 0;
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                sum += a[i] / (a[j] + 1) + String.valueOf(a[j] % (a[i] + 1)).hashCode();
        return sum;
    }

    /** Gives both compilers many calls to decide on. */
    static long library(int seed) {
        TreeMap<String, Integer> words = new TreeMap<>();
        for (String word : String.format("%d,%x,%s", seed, seed, "a").split(","))
            words.merge(word.toUpperCase(), 1, Integer::sum);
        return words.keySet().stream().mapToLong(String::length).sum();
    }

    /** C2 puts no safepoint poll into a counted loop, unless it is told to. */
    static long counted(int rounds) {
        long value = result;
        for (int i = 0; i < rounds; i++)
            value = value * value + i;
        return value;
    }

    static void delaySafepoints() throws InterruptedException {
        for (int i = 0; i < 30_000; i++)
            result = counted(100);
        Thread laggard = new Thread(() -> {
            while (!done) {
                lagging = true;
                result = counted(100_000_000);
            }
        }, "laggard");
        laggard.start();
        while (!lagging)
            Thread.yield();
        for (int i = 0; i < 2; i++) {
            Thread.sleep(5);
            Thread.getAllStackTraces();
        }
        done = true;
        laggard.join();
    }

    public static void main(String[] arguments) throws InterruptedException {
        result = trap(new Square(), 0) + trap(new Circle(), 0);
        result = trap(new Line(), 0) + trap(new Line(), 1);
        for (int i = 0; i < 2_000; i++)
            result = large(new long[8], 8) + library(i);
        delaySafepoints();
        System.out.println("done");
    }
}
