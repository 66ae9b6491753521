/**
 * Stalls list|tree|loop: pauses that copy one long linked list, or a tree that any number of
 * workers can share; or safepoints that wait for a counted loop. It says "ready" once the JVM is
 * warm, and begins after a line of input.
 */
public class Stalls {
    static final int NODES = 1 << 19;
    static final int PAUSES = 12;

    static final class Node {
        Node left, right;
    }

    static Node kept;
    static volatile Object garbage;
    static volatile long sink;
    static volatile int rounds;

    static Node list() {
        Node head = null;
        for (int i = 0; i < NODES; i++) {
            Node node = new Node();
            node.left = head;
            head = node;
        }
        return head;
    }

    static Node tree(int nodes) {
        Node node = new Node();
        if (nodes > 1) {
            node.left = tree(nodes / 2);
            node.right = tree(nodes / 2);
        }
        return node;
    }

    static void collectYoung() {
        java.lang.ref.WeakReference<Object> witness = new java.lang.ref.WeakReference<>(new Object());
        while (witness.get() != null) {
            garbage = new byte[16384];
        }
    }

    static long checksum(int count) {
        long sum = 1;
        for (int i = 0; i < count; i++) {
            sum = sum * 31 + (sum >>> 7);
        }
        return sum;
    }

    static void startCruncher() throws InterruptedException {
        for (int i = 0; i < 20000; i++) {
            sink = checksum(100);
        }
        Thread cruncher = new Thread(() -> {
            while (true) {
                sink = checksum(40_000_000);
                rounds++;
            }
        }, "cruncher");
        cruncher.setDaemon(true);
        cruncher.start();
        while (rounds < 3) {
            Thread.sleep(10);
        }
    }

    public static void main(String[] arguments) throws Exception {
        String mode = arguments[0];
        if (mode.equals("loop")) {
            startCruncher();
        }
        collectYoung();
        System.out.println("ready");
        System.in.read();
        for (int i = 0; i < PAUSES; i++) {
            kept = mode.equals("list") ? list() : mode.equals("tree") ? tree(NODES / 2) : null;
            collectYoung();
        }
    }
}
