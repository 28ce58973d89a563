package dev.langchain4j.sandbox.internal;

import java.time.Duration;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The library's threads. All are daemons, and named alike. */
public final class Threads {
  private static final Logger log = LoggerFactory.getLogger(Threads.class);

  private Threads() {}

  public static ThreadFactory named(String job) {
    return work -> {
      Thread thread = new Thread(work, "sandbox-" + job);
      thread.setDaemon(true);
      return thread;
    };
  }

  public static Thread start(String job, Runnable work) {
    Thread thread = named(job).newThread(work);
    thread.start();
    return thread;
  }

  public static void join(Thread thread, Duration most) {
    try {
      thread.join(most.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Runs an action when a stage completes normally, and logs what the action throws. */
  public static <T> void when(CompletionStage<T> stage, Consumer<T> action) {
    stage.thenAccept(
        value -> {
          try {
            action.accept(value);
          } catch (RuntimeException e) {
            log.error("A background step failed", e);
          }
        });
  }
}
