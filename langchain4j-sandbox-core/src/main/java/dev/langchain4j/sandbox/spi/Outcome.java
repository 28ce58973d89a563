package dev.langchain4j.sandbox.spi;

import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.ExecutionError;
import dev.langchain4j.sandbox.FileChange;
import dev.langchain4j.sandbox.IdleCpuAction;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.Usage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** How a task ended, as its environment reports it. Immutable. */
public final class Outcome {
  private final Execution.Status status;
  private final @Nullable ExecutionError error;
  private final @Nullable Integer exitCode;
  private final @Nullable String executedCode;
  private final @Nullable String json;
  private final @Nullable String missingPackage;
  private final @Nullable List<String> names;
  private final Map<Language, String> lostKernels;
  private final List<Change> changes;
  private final int unlistedChanges;
  private final int killedProcesses;
  private final Usage usage;
  private final @Nullable IdleCpuAction idleCpuAction;

  private Outcome(Builder builder) {
    status = builder.status;
    error = builder.error;
    exitCode = builder.exitCode;
    executedCode = builder.executedCode;
    json = builder.json;
    missingPackage = builder.missingPackage;
    names = builder.names;
    lostKernels = Collections.unmodifiableMap(new EnumMap<>(builder.lostKernels));
    changes = List.copyOf(builder.changes);
    unlistedChanges = builder.unlistedChanges;
    killedProcesses = builder.killedProcesses;
    usage = builder.usage;
    idleCpuAction = builder.idleCpuAction;
  }

  public static Builder builder(Execution.Status status) {
    return new Builder(status);
  }

  public Execution.Status status() {
    return status;
  }

  public Optional<ExecutionError> error() {
    return Optional.ofNullable(error);
  }

  public OptionalInt exitCode() {
    return exitCode == null ? OptionalInt.empty() : OptionalInt.of(exitCode);
  }

  /** The code as run, if the kernel repaired it. */
  public Optional<String> executedCode() {
    return Optional.ofNullable(executedCode);
  }

  /** The answer of a task about variables. */
  public Optional<String> json() {
    return Optional.ofNullable(json);
  }

  /** The package that holds a module which the code could not import. */
  public Optional<String> missingPackage() {
    return Optional.ofNullable(missingPackage);
  }

  /** The variables that the task's kernel now has, if that list changed. */
  public Optional<List<String>> names() {
    return Optional.ofNullable(names);
  }

  /** The kernels that lost their state since the last outcome, each with the cause as a phrase. */
  public Map<Language, String> lostKernels() {
    return lostKernels;
  }

  public List<Change> changes() {
    return changes;
  }

  /** How many more files changed than {@link #changes()} lists. */
  public int unlistedChanges() {
    return unlistedChanges;
  }

  /** How many processes were killed for reaching the process limit. */
  public int killedProcesses() {
    return killedProcesses;
  }

  /** What the environment used while the task ran. */
  public Usage usage() {
    return usage;
  }

  /** What was done to background work since the cell before, for using too much CPU time. */
  public Optional<IdleCpuAction> idleCpuAction() {
    return Optional.ofNullable(idleCpuAction);
  }

  /** A file that the task created, changed or deleted. */
  public static final class Change {
    private final FileChange.Kind kind;
    private final String path;
    private final long size;

    private Change(FileChange.Kind kind, String path, long size) {
      this.kind = kind;
      this.path = path;
      this.size = size;
    }

    public FileChange.Kind kind() {
      return kind;
    }

    /** Relative to the workspace, with {@code /} between its parts. */
    public String path() {
      return path;
    }

    /** In bytes; zero if it was deleted. */
    public long size() {
      return size;
    }
  }

  /** Builds an {@link Outcome}. */
  public static final class Builder {
    private final Execution.Status status;
    private @Nullable ExecutionError error;
    private @Nullable Integer exitCode;
    private @Nullable String executedCode;
    private @Nullable String json;
    private @Nullable String missingPackage;
    private @Nullable List<String> names;
    private final EnumMap<Language, String> lostKernels = new EnumMap<>(Language.class);
    private final List<Change> changes = new ArrayList<>();
    private int unlistedChanges;
    private int killedProcesses;
    private Usage usage = Usage.unknown();
    private @Nullable IdleCpuAction idleCpuAction;

    private Builder(Execution.Status status) {
      this.status = status;
    }

    public Builder error(ExecutionError error) {
      this.error = error;
      return this;
    }

    public Builder exitCode(int exitCode) {
      this.exitCode = exitCode;
      return this;
    }

    public Builder executedCode(String executedCode) {
      this.executedCode = executedCode;
      return this;
    }

    public Builder json(String json) {
      this.json = json;
      return this;
    }

    public Builder missingPackage(String missingPackage) {
      this.missingPackage = missingPackage;
      return this;
    }

    public Builder names(List<String> names) {
      this.names = List.copyOf(names);
      return this;
    }

    public Builder lostKernel(Language language, String cause) {
      lostKernels.put(language, cause);
      return this;
    }

    public Builder change(FileChange.Kind kind, String path, long size) {
      changes.add(new Change(kind, path, size));
      return this;
    }

    public Builder unlistedChanges(int unlistedChanges) {
      this.unlistedChanges = unlistedChanges;
      return this;
    }

    public Builder killedProcesses(int killedProcesses) {
      this.killedProcesses = killedProcesses;
      return this;
    }

    public Builder usage(Usage usage) {
      this.usage = usage;
      return this;
    }

    public Builder idleCpuAction(IdleCpuAction idleCpuAction) {
      this.idleCpuAction = idleCpuAction;
      return this;
    }

    public Outcome build() {
      return new Outcome(this);
    }
  }
}
