import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/**
 * Threads that park at known places. Prints "ready", and on a line of input sends them there and
 * prints "parked". On the next, they return and it prints "done". Run it with -Xbatch.
 */
public class Parked {
    static final int WARM_UP = 30000;
    static final int DEPTH = 1100;
    static volatile boolean released;

    static class Shape {
        int sides(boolean stay) {
            return stay ? invalidate() : 0;
        }
    }

    static class Square extends Shape {
        int sides(boolean stay) {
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
        return load("Parked$Square") + rest();
    }

    static int load(String name) {
        try {
            return Class.forName(name).hashCode();
        } catch (ClassNotFoundException e) {
            throw new AssertionError(e);
        }
    }

    static int deoptimised(Shape shape, boolean stay) {
        return shape.sides(stay) + 1;
    }

    static int gate(boolean stay) {
        return stay ? rest() : 0;
    }

    static int inner(boolean stay) {
        return gate(stay) + 1;
    }

    static int outer(boolean stay) {
        return inner(stay) + 2;
    }

    static int optimised(boolean stay) {
        return outer(stay) + 3;
    }

    static int lukewarm(boolean stay) {
        return gate(stay) + 4;
    }

    static int descend(int depth) {
        return depth == 0 ? rest() : descend(depth - 1) + 1;
    }

    static int counted(int turns, boolean stay) {
        int sum = 0;
        for (int i = 0; i < turns; i++)
            sum += i;
        // The gap in the line numbers needs the long form of the line table.









        return stay ? rest() : sum;
    }

    static native int callBack();

    public static void main(String[] arguments) throws Exception {
        System.load(arguments[0]);
        Shape shape = new Shape();
        for (int i = 0; i < WARM_UP; i++) {
            optimised(false);
            deoptimised(shape, false);
        }
        for (int i = 0; i < 1000; i++)
            lukewarm(false);
        for (int i = 0; i < 41; i++)
            counted(10, false);

        CountDownLatch go = new CountDownLatch(1);
        Thread[] threads = {
            start(go, "optimised", () -> optimised(true)),
            start(go, "lukewarm", () -> lukewarm(true)),
            start(go, "deoptimised", () -> deoptimised(shape, true)),
            start(go, "deep", () -> descend(DEPTH)),
            start(go, "through JNI", () -> callBack()),
            start(go, "through the VM", () -> load("Parked$Initialised")),
            start(go, "counted, with a long name: \u00e9\u4e16\ud83d\ude00", () -> counted(10, true)),
        };
        await("ready");
        go.countDown();
        for (Thread thread : threads)
            while (thread.getState() != Thread.State.WAITING || LockSupport.getBlocker(thread) != null)
                Thread.sleep(1);
        await("parked");
        released = true;
        for (Thread thread : threads) {
            LockSupport.unpark(thread);
            thread.join();
        }
        await("done");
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
