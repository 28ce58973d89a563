package dev.langchain4j.sandbox.internal.kernel;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.ExecutionError;
import dev.langchain4j.sandbox.FileChange;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.Usage;
import dev.langchain4j.sandbox.internal.text.ModelText;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.UUID;

/** An {@link Execution} as plain values. */
public record ExecutionRecord(
    String id,
    Language language,
    String code,
    Optional<ChatMemoryId> conversation,
    Optional<UUID> invocationId,
    Optional<String> sandboxId,
    Map<String, String> metadata,
    Execution.Status status,
    String executedCode,
    List<Output> outputs,
    Optional<ExecutionError> error,
    OptionalInt exitCode,
    List<FileChange> changedFiles,
    List<String> notes,
    boolean stateLost,
    Instant startedAt,
    Duration duration,
    Usage usage)
    implements Execution {
  @Override
  public String text() {
    return ModelText.of(this, List.of(), ModelText.DEFAULT_LIMIT, whole -> Optional.empty());
  }

  /** Leaves code and output out, so that they reach no log by accident. */
  @Override
  public String toString() {
    return "Execution[%s, %s, %s, %d ms]".formatted(id, language, status, duration.toMillis());
  }
}
