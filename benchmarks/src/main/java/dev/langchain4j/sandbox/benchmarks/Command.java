package dev.langchain4j.sandbox.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A program that has ended, with what it wrote to stdout and stderr. */
public record Command(int status, String output) {
  private static final int MOST_MINUTES = 3;

  public static Command run(String... words) {
    return run(new ProcessBuilder(words));
  }

  public static Command run(ProcessBuilder program) {
    try {
      // Reading a pipe would have no time limit, and a daemon that the program starts may hold it.
      Path log = Files.createTempFile("command", ".log");
      try {
        Process process = program.redirectErrorStream(true).redirectOutput(log.toFile()).start();
        if (!process.waitFor(MOST_MINUTES, MINUTES)) {
          process.destroyForcibly();
          throw new IllegalStateException(
              program.command() + " did not end within " + MOST_MINUTES + " minutes");
        }
        return new Command(process.exitValue(), new String(Files.readAllBytes(log), UTF_8));
      } finally {
        Files.delete(log);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted while running " + program.command(), e);
    }
  }

  /** The output, if the program succeeded. */
  public String orThrow() {
    if (status != 0) {
      throw new IllegalStateException("A program ended with status " + status + ": " + output);
    }
    return output;
  }
}
