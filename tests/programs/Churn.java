import java.io.IOException;
import java.lang.ref.WeakReference;

/**
 * Keeps a collector busy. The argument is the megabytes to allocate before a full collection, or
 * "serve": then it allocates until its input ends, and answers each line after a collection.
 */
public class Churn {
    static final int MEGABYTE = 1 << 20;
    static final Object[] kept = new Object[Integer.getInteger("kept", 40_000)];
    static volatile Object escaped;
    static long state = 1;

    static void allocateMegabyte() {
        for (int i = 0; i < MEGABYTE / 256; i++) {
            byte[] bytes = new byte[240];
            escaped = bytes;
            if (i % 8 == 0) {
                state = state * 6364136223846793005L + 1442695040888963407L;
                int place = (int) ((state >>> 33) % kept.length);
                kept[place] = i % 512 == 0 ? new WeakReference<>(bytes) : bytes;
            }
        }
    }

    static void allocateUntilCollected() {
        WeakReference<Object> witness = new WeakReference<>(new Object());
        for (int megabytes = 0; witness.get() != null && megabytes < 256; megabytes++)
            allocateMegabyte();
    }

    static void serve() throws IOException {
        Thread background = new Thread(() -> {
            for (;;) {
                allocateMegabyte();
                java.util.concurrent.locks.LockSupport.parkNanos(2_000_000);
            }
        }, "allocator");
        background.setDaemon(true);
        background.start();
        System.out.println("ready");
        while (System.in.read() >= 0) {
            allocateUntilCollected();
            System.out.println("collected");
        }
    }

    public static void main(String[] arguments) throws IOException {
        if (arguments[0].equals("serve")) {
            serve();
        } else {
            for (int left = Integer.parseInt(arguments[0]); left > 0; left--) {
                allocateMegabyte();
                if (left % 64 == 0)
                    escaped = new byte[MEGABYTE];
            }
            System.gc();
        }
        System.out.println("done");
    }
}
