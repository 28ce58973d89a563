package dev.langchain4j.sandbox.benchmarks.soak;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.langchain4j.sandbox.benchmarks.soak.Request.Action;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;

/** The soak's end of one {@link Application}. Thread-safe. */
final class ApplicationProcess {
  private final Process process;
  private final PrintWriter requests;
  private final AtomicLong numbers = new AtomicLong();
  private final Map<Long, CompletableFuture<Reply>> waiting = new ConcurrentHashMap<>();
  private final CompletableFuture<Reply> ended = new CompletableFuture<>();
  private volatile boolean signalled;
  private volatile boolean killed;

  private ApplicationProcess(Process process) {
    this.process = process;
    requests = new PrintWriter(process.outputWriter(UTF_8), true);
  }

  /** Returns once it serves. It appends its log to the file. */
  static ApplicationProcess start(StoreAddress store, Path log)
      throws IOException, InterruptedException, TimeoutException {
    ProcessBuilder builder =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx256m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1", // It lives for seconds.
                "-cp",
                System.getProperty("java.class.path"),
                Application.class.getName())
            .redirectError(ProcessBuilder.Redirect.appendTo(log.toFile()));
    builder.environment().put(StoreAddress.VARIABLE, store.value());
    ApplicationProcess started = new ApplicationProcess(builder.start());
    Thread reader = new Thread(started::readReplies, "soak-replies");
    reader.setDaemon(true);
    reader.start();
    if (!started.call(Action.PING).succeeded()) {
      throw new IOException("The application did not start. Its log says why");
    }
    return started;
  }

  private void readReplies() {
    try (BufferedReader replies = process.inputReader(UTF_8)) {
      for (String line = replies.readLine(); line != null; line = replies.readLine()) {
        Reply reply = Application.JSON.readValue(line, Reply.class);
        waiting.getOrDefault(reply.number(), new CompletableFuture<>()).complete(reply);
      }
    } catch (IOException e) {
      if (!signalled) { // A signal may tear the last line.
        throw new UncheckedIOException(e);
      }
    } finally {
      ended.complete(Reply.of(0, Reply.UNANSWERED, "the JVM ended"));
      waiting.values().forEach(reply -> reply.complete(ended.join()));
    }
  }

  Reply call(Action action) throws InterruptedException, TimeoutException {
    return call(action, "none", "", "");
  }

  Reply call(Action action, String conversation, String path, String text)
      throws InterruptedException, TimeoutException {
    Request request = new Request(numbers.incrementAndGet(), action, conversation, path, text);
    CompletableFuture<Reply> reply = new CompletableFuture<>();
    waiting.put(request.number(), reply);
    try {
      requests.println(Application.JSON.valueToTree(request).toString());
      return (ended.isDone() ? ended : reply).get(LoadGenerator.HUNG_SECONDS, SECONDS);
    } catch (ExecutionException e) {
      throw new AssertionError(e);
    } finally {
      waiting.remove(request.number());
    }
  }

  /** Whether it has been sent SIGTERM or SIGKILL, which excuses a call that fails. */
  boolean isSignalled() {
    return signalled;
  }

  /** Whether it has been sent SIGKILL, which excuses the loss of its unsaved work. */
  boolean isKilled() {
    return killed;
  }

  /** Sends SIGTERM. Unlike {@link Process#destroy}, the handle leaves the pipes open. */
  void terminate() throws InterruptedException, TimeoutException {
    signalled = true;
    process.toHandle().destroy();
    awaitEnd();
  }

  /** Sends SIGKILL. */
  void kill() throws InterruptedException, TimeoutException {
    killed = true;
    signalled = true;
    process.toHandle().destroyForcibly();
    awaitEnd();
  }

  private void awaitEnd() throws InterruptedException, TimeoutException {
    if (!process.waitFor(LoadGenerator.HUNG_SECONDS, SECONDS)) {
      process.destroyForcibly();
      throw new TimeoutException("A JVM did not end after its signal");
    }
  }
}
