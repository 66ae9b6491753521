import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/**
 * Threads that park at known places. Prints "ready", and on a line of input sends them there and
 * prints "parked". On the next, they return and it prints "done". Run it with -Xbatch, and
 * with rest() and invalidate() excluded from compilation.
 */
public class Parked {
    static final int WARM_UP = 30000;
    static final int DEPTH = 1100;
    static volatile boolean released = true;

    static class Shape {
        int sides() {
            return invalidate();
        }
    }

    static class Square extends Shape {
        int sides() {
            return 4;
        }
    }

    static class Initialised {
        static {
            rest();
        }
    }

    static int rest() {
        while (!released)
            LockSupport.park();
        return 1;
    }

    /** The first subclass of Shape undoes the code that took every Shape for a plain one. */
    static int invalidate() {
        return released ? 0 : load("Parked$Square") + rest();
    }

    static int load(String name) {
        try {
            return Class.forName(name).hashCode();
        } catch (ClassNotFoundException e) {
            throw new AssertionError(e);
        }
    }

    static int deoptimised(Shape shape) {
        return shape.sides() + 1;
    }

    static int inner() {
        return rest() + 1;
    }

    static int outer() {
        return inner() + 2;
    }

    static int optimised() {
        return outer() + 3;
    }

    static int lukewarm() {
        return rest() + 4;
    }

    static int descend(int depth) {
        return depth == 0 ? rest() : descend(depth - 1) + 1;
    }

    static int counted(int turns) {
        int sum = 0;
        for (int i = 0; i < turns; i++)
            sum += i;
        // The gap in the line numbers needs the long form of the line table.









        return rest() + sum;
    }

    static native int callBack();

    public static void main(String[] arguments) throws Exception {
        System.load(arguments[0]);
        Shape shape = new Shape();
        for (int i = 0; i < WARM_UP; i++) {
            optimised();
            deoptimised(shape);
        }
        for (int i = 0; i < 1000; i++)
            lukewarm();
        for (int i = 0; i < 41; i++)
            counted(10);

        released = false;
        CountDownLatch go = new CountDownLatch(1);
        Thread[] threads = {
            start(go, "optimised", () -> optimised()),
            start(go, "lukewarm", () -> lukewarm()),
            start(go, "deoptimised", () -> deoptimised(shape)),
            start(go, "deep", () -> descend(DEPTH)),
            start(go, "through JNI", () -> callBack()),
            start(go, "through the VM", () -> load("Parked$Initialised")),
            start(go, "counted, with a long name: \u00e9\u4e16\ud83d\ude00", () -> counted(10)),
        };
        await("ready");
        go.countDown();
        for (Thread thread : threads)
            while (!isResting(thread))
                Thread.sleep(1);
        await("parked");
        released = true;
        for (Thread thread : threads) {
            LockSupport.unpark(thread);
            thread.join();
        }
        await("done");
    }

    static boolean isResting(Thread thread) {
        StackTraceElement[] frames = thread.getStackTrace();
        return frames.length > 2 && frames[2].getMethodName().equals("rest");
    }

    static Thread start(CountDownLatch go, String name, Runnable task) {
        Thread thread = new Thread(() -> {
            try {
                go.await();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            task.run();
        }, name);
        thread.start();
        return thread;
    }

    static void await(String word) throws Exception {
        System.out.println(word);
        System.in.read();
    }
}
