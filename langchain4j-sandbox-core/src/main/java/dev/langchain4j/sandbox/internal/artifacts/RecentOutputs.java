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
import java.util.function.Supplier;

/**
 * What an answer may link to although it is not in the conversation's workspace: charts, and the
 * files of runs and sub-agents. They wait in memory, and only those that are linked get stored.
 */
record RecentOutputs(FairCache<Content> cache, Object owner) {
  Optional<Content> find(String path) {
    return cache.get(owner, path);
  }

  void remove(String path) {
    cache.remove(owner, path);
  }

  /** For a cell of the conversation's own sandbox, whose files replace any others of their name. */
  void addOwn(Execution execution) {
    add(execution, file -> remove(file.path()));
  }

  /** For a cell of a sandbox that can still be read when the answer comes. */
  void addByReference(Execution execution, SandboxFiles files) {
    add(execution, file -> cache.put(owner, file.path(), out -> files.read(file.path(), out), 0));
  }

  /** For a cell of a run, whose sandbox is gone when the answer comes. */
  void addCopies(Execution execution) {
    add(execution, file -> hold(file.path(), file.size(), file::read));
  }

  /** Charts come last, so that a cell's many files do not push them out. */
  private void add(Execution execution, Consumer<FileChange> onWritten) {
    for (FileChange file : execution.changedFiles()) {
      if (file.kind() == FileChange.Kind.DELETED) {
        remove(file.path());
      } else {
        onWritten.accept(file);
      }
    }
    execution.outputs().stream()
        .flatMap(output -> Chart.of(output).stream())
        .forEach(chart -> hold(chart.name(), chart.bytes().length, chart::bytes));
  }

  /** If the bytes cannot be had, it holds the failure, so that a link to them can say why. */
  private void hold(String path, long size, Supplier<byte[]> source) {
    try {
      checkSize(path, size);
      byte[] bytes = source.get();
      checkSize(path, bytes.length); // The first size was only the sandbox's claim.
      cache.put(owner, path, out -> out.write(bytes), bytes.length);
    } catch (SandboxException e) {
      Content failing =
          out -> {
            throw e;
          };
      cache.put(owner, path, failing, 0);
    }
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
