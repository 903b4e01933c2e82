package dev.backfill.launch;

import java.io.PrintWriter;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Turns SIGTERM and Ctrl-C into a request to stop after the batch; a second one ends the process.
 *
 * <p>A shutdown hook would not do: Spark's own hook would run beside it and kill the batch.
 */
public final class StopSignals {
  private static final Map<String, Integer> EXIT_CODES = Map.of("INT", 130, "TERM", 143);

  private final AtomicInteger exitCode = new AtomicInteger();
  private final PrintWriter err;

  public StopSignals(PrintWriter err) {
    this.err = err;
  }

  /** By reflection, because javac warns of any mention of the JDK's only signal API. */
  public void install() {
    try {
      Class<?> signal = Class.forName("sun.misc.Signal");
      Class<?> handler = Class.forName("sun.misc.SignalHandler");
      MethodHandle receive =
          MethodHandles.lookup()
              .bind(this, "receive", MethodType.methodType(void.class, int.class));
      for (Map.Entry<String, Integer> each : EXIT_CODES.entrySet()) {
        MethodHandle action =
            MethodHandles.dropArguments(
                MethodHandles.insertArguments(receive, 0, each.getValue()), 0, signal);
        signal
            .getMethod("handle", signal, handler)
            .invoke(
                null,
                signal.getConstructor(String.class).newInstance(each.getKey()),
                MethodHandleProxies.asInterfaceInstance(handler, action));
      }
    } catch (ReflectiveOperationException e) {
      err.println(
          "This JVM does not pass on signals, so one ends the job at once. Repeating the command resumes it.");
    }
  }

  void receive(int code) {
    if (exitCode.compareAndSet(0, code)) {
      err.println(
          "Stopping after the current batch. A second signal stops at once, which is safe too.");
    } else {
      err.println("Stopped. Repeat the command to resume.");
      System.exit(code);
    }
  }

  public boolean received() {
    return exitCode.get() != 0;
  }

  /** A scheduler must not take a job that it interrupted for a finished one. */
  public int exitCode(int commandCode) {
    return commandCode != 0 ? commandCode : exitCode.get();
  }
}
