package dev.langchain4j.sandbox.internal.registry;

import dev.langchain4j.sandbox.internal.Threads;

/** Work that runs when the JVM is asked to end, as by SIGTERM, unless it is removed first. */
final class ShutdownHook {
  private final Thread thread;

  ShutdownHook(Runnable work) {
    thread = Threads.named("shutdown").newThread(work);
    change(() -> Runtime.getRuntime().addShutdownHook(thread));
  }

  void remove() {
    change(() -> Runtime.getRuntime().removeShutdownHook(thread));
  }

  private static void change(Runnable change) {
    try {
      change.run();
    } catch (IllegalStateException ignored) {
      // The JVM is ending already.
    }
  }
}
