package dev.langchain4j.sandbox.internal.artifacts;

import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.FileChange;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxFiles;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.text.Chart;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * What an answer may link to although it is not in the conversation's workspace: charts, and the
 * files of runs and sub-agents. They wait in memory, and only those that are linked get stored.
 */
record RecentOutputs(FairCache<Content> cache, Object owner) {
  Optional<Content> find(String path) {
    return cache.get(owner, path);
  }

  /** For a cell of the conversation's own sandbox, whose files replace any others of their name. */
  void addOwn(Execution execution) {
    add(execution, file -> cache.remove(owner, file.path()));
  }

  /** For a cell of a sandbox that can still be read when the answer comes. */
  void addByReference(Execution execution, SandboxFiles files) {
    add(execution, file -> cache.put(owner, file.path(), out -> files.read(file.path(), out), 0));
  }

  /** For a cell of a run, whose sandbox is gone when the answer comes. */
  void addCopies(Execution execution) {
    add(
        execution,
        file -> {
          try {
            checkSize(file.path(), file.size());
            hold(file.path(), file.read());
          } catch (SandboxException e) {
            holdFailure(file.path(), e);
          }
        });
  }

  /** Charts come last, so that a cell's many files do not push them out. */
  private void add(Execution execution, Consumer<FileChange> onWritten) {
    for (FileChange file : execution.changedFiles()) {
      if (file.kind() == FileChange.Kind.DELETED) {
        cache.remove(owner, file.path());
      } else {
        onWritten.accept(file);
      }
    }
    for (Chart chart :
        execution.outputs().stream().flatMap(out -> Chart.of(out).stream()).toList()) {
      try {
        hold(chart.name(), chart.bytes());
      } catch (SandboxException e) {
        holdFailure(chart.name(), e);
      }
    }
  }

  private void hold(String path, byte[] bytes) {
    checkSize(path, bytes.length);
    cache.put(owner, path, out -> out.write(bytes), bytes.length);
  }

  /** A link to it can then say why it is not there. */
  private void holdFailure(String path, SandboxException failure) {
    Content failing =
        out -> {
          throw failure;
        };
    cache.put(owner, path, failing, 0);
  }

  private void checkSize(String path, long size) {
    if (size > cache.maxSize()) {
      throw new SandboxException(
          Reason.TOO_LARGE,
          "%s is over the %s that can wait in memory for a link. Use a file in a conversation's sandbox"
              .formatted(Text.quote(path), Text.size(cache.maxSize())));
    }
  }
}
