package dev.langchain4j.sandbox.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.Threads;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/** Finds, runs and stops programs on the host. */
final class HostPrograms {
  private static final Duration TIMEOUT = Duration.ofSeconds(20);
  private static final int MAX_OUTPUT_BYTES = 64 << 10;

  private HostPrograms() {}

  /** What a program wrote to stdout and stderr, and whether it exited with 0. */
  record Result(boolean succeeded, String text) {
    /** Wrappers and warnings write before the program does. */
    String lastLine() {
      return text.substring(text.lastIndexOf('\n') + 1);
    }
  }

  static String searchPath() {
    return System.getenv().getOrDefault("PATH", "/usr/local/bin:/usr/bin:/bin");
  }

  /** Looks up a bare name on the JVM's PATH, and takes anything else as a path. */
  static Optional<Path> find(String program) {
    Stream<String> folders =
        program.contains(File.separator)
            ? Stream.of("")
            : Stream.of(searchPath().split(File.pathSeparator)).filter(folder -> !folder.isEmpty());
    return folders
        .map(folder -> Path.of(folder).resolve(program).toAbsolutePath())
        .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
        .findFirst();
  }

  /** As {@link #find}, but fails with this advice. */
  static Path require(String program, String advice) {
    String where = program.contains(File.separator) ? "" : " on the PATH";
    String message = "There is no program " + program + where + ". " + advice;
    return find(program).orElseThrow(() -> new SandboxException(Reason.UNAVAILABLE, message));
  }

  /** Runs a program in the JVM's folder and environment, by which shims choose a version. */
  static Result run(String... command) {
    Process process = null;
    try {
      process = new ProcessBuilder(command).redirectErrorStream(true).start();
      process.getOutputStream().close();
      InputStream output = process.getInputStream();
      FutureTask<byte[]> reading = new FutureTask<>(() -> output.readNBytes(MAX_OUTPUT_BYTES));
      Threads.start("program-output", reading);
      String text = new String(reading.get(TIMEOUT.toMillis(), MILLISECONDS), UTF_8).strip();
      return new Result(
          process.waitFor(TIMEOUT.toMillis(), MILLISECONDS) && process.exitValue() == 0, text);
    } catch (TimeoutException e) {
      return new Result(false, "it did not answer within " + Text.duration(TIMEOUT));
    } catch (IOException | ExecutionException e) {
      throw new SandboxException(
          Reason.UNAVAILABLE, "Could not run " + command[0] + ": " + e.getMessage(), e);
    } catch (InterruptedException e) {
      throw Failures.cancelled(e);
    } finally {
      if (process != null) {
        kill(process);
      }
    }
  }

  /** Kills a process and those below it, without waiting. */
  static void kill(Process process) {
    List<ProcessHandle> below = process.isAlive() ? process.descendants().toList() : List.of();
    process.toHandle().destroyForcibly();
    below.forEach(ProcessHandle::destroyForcibly);
  }

  /** Waits even on an interrupted thread, since a cancelled caller must still clean up. */
  static boolean awaitExit(Process process, Duration timeout) {
    Threads.await(process.onExit(), timeout);
    return !process.isAlive();
  }
}
