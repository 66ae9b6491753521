import java.util.Arrays;

/**
 * Watches the clock from 40 frames deep, for so many milliseconds. Prints the median and the mean
 * of the nanoseconds that it loses each time that it is interrupted.
 */
public class Interrupted {
    static final long LEAST_GAP_NS = 2_000;
    /** A longer one is another thread's turn. */
    static final long LONGEST_GAP_NS = 200_000;
    static final int WARM_UP = 20_000;
    static final long[] GAPS = new long[1 << 20];
    static int count;
    static long sink;

    static void watch(long durationNs) {
        long before = System.nanoTime(), end = before + durationNs, x = sink;
        while (before < end) {
            for (int i = 0; i < 200; i++)
                x = (x ^ x >>> 7) * 31 + i;
            long after = System.nanoTime(), gap = after - before;
            GAPS[count % GAPS.length] = gap;
            count += (int) ((LEAST_GAP_NS - gap & gap - LONGEST_GAP_NS) >>> 63);
            before = after;
        }
        sink = x;
    }

    static void f1(long ns) { watch(ns); }
    static void f2(long ns) { f1(ns); }
    static void f3(long ns) { f2(ns); }
    static void f4(long ns) { f3(ns); }
    static void f5(long ns) { f4(ns); }
    static void f6(long ns) { f5(ns); }
    static void f7(long ns) { f6(ns); }
    static void f8(long ns) { f7(ns); }
    static void f9(long ns) { f8(ns); }
    static void f10(long ns) { f9(ns); }
    static void f11(long ns) { f10(ns); }
    static void f12(long ns) { f11(ns); }
    static void f13(long ns) { f12(ns); }
    static void f14(long ns) { f13(ns); }
    static void f15(long ns) { f14(ns); }
    static void f16(long ns) { f15(ns); }
    static void f17(long ns) { f16(ns); }
    static void f18(long ns) { f17(ns); }
    static void f19(long ns) { f18(ns); }
    static void f20(long ns) { f19(ns); }
    static void f21(long ns) { f20(ns); }
    static void f22(long ns) { f21(ns); }
    static void f23(long ns) { f22(ns); }
    static void f24(long ns) { f23(ns); }
    static void f25(long ns) { f24(ns); }
    static void f26(long ns) { f25(ns); }
    static void f27(long ns) { f26(ns); }
    static void f28(long ns) { f27(ns); }
    static void f29(long ns) { f28(ns); }
    static void f30(long ns) { f29(ns); }
    static void f31(long ns) { f30(ns); }
    static void f32(long ns) { f31(ns); }
    static void f33(long ns) { f32(ns); }
    static void f34(long ns) { f33(ns); }
    static void f35(long ns) { f34(ns); }
    static void f36(long ns) { f35(ns); }
    static void f37(long ns) { f36(ns); }
    static void f38(long ns) { f37(ns); }
    static void f39(long ns) { f38(ns); }

    public static void main(String[] arguments) {
        for (int i = 0; i < WARM_UP; i++)
            f39(1000);
        f39(500_000_000);
        count = 0;
        f39(Long.parseLong(arguments[0]) * 1_000_000);
        long[] gaps = Arrays.copyOf(GAPS, Math.min(count, GAPS.length));
        Arrays.sort(gaps);
        System.out.println(gaps[gaps.length / 2] + " " + Arrays.stream(gaps).sum() / gaps.length);
    }
}
