package dev.langchain4j.sandbox.internal.lifecycle;

import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.spi.Task;
import java.time.Duration;
import java.util.UUID;

/** A {@link Task} as plain values. */
public record TaskOrder(
    String id,
    Task.Kind kind,
    Language language,
    String name,
    String text,
    Duration timeout,
    boolean interactive)
    implements Task {
  static String newId() {
    return UUID.randomUUID().toString();
  }

  /** A task for the Python kernel that nobody watches. */
  public static TaskOrder python(Task.Kind kind, String name, String text, Duration timeout) {
    return new TaskOrder(newId(), kind, Language.PYTHON, name, text, timeout, false);
  }
}
