package dev.langchain4j.sandbox.internal.artifacts;

import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.FileChange;
import dev.langchain4j.sandbox.Output;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxFiles;
import dev.langchain4j.sandbox.SandboxFiles.ContentWriter;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.coordination.DeletionFence;
import dev.langchain4j.sandbox.internal.text.Chart;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * What an answer may link to although it is not in the conversation's workspace: charts, and the
 * files of runs and sub-agents. They wait in memory, and only those that are linked get stored.
 */
record RecentOutputs(FairCache<Entry> cache, Object owner) {
  /** The fence is that of the cell's call, since another instance cannot empty this memory. */
  record Entry(ContentWriter content, DeletionFence fence) {}

  Optional<ContentWriter> find(String path) {
    return cache.get(owner, path).filter(entry -> !entry.fence.isClosed()).map(Entry::content);
  }

  void remove(String path) {
    cache.remove(owner, path);
  }

  /** For a cell of the conversation's own sandbox, whose files replace any others of their name. */
  void addOwn(Execution execution, DeletionFence fence) {
    add(execution, fence, file -> remove(file.path()));
  }

  /** For a cell of a sandbox that can still be read when the answer comes. */
  void addByReference(Execution execution, DeletionFence fence, SandboxFiles files) {
    add(execution, fence, file -> put(file.path(), out -> files.read(file.path(), out), 0, fence));
  }

  /** For a cell of a run, whose sandbox is gone when the answer comes. */
  void addCopies(Execution execution, DeletionFence fence) {
    add(execution, fence, file -> hold(file.path(), file.size(), file::read, fence));
  }

  /** Charts come last, so that a cell's many files do not push them out. */
  private void add(Execution execution, DeletionFence fence, Consumer<FileChange> onWritten) {
    for (FileChange file : execution.changedFiles()) {
      if (file.kind() == FileChange.Kind.DELETED) {
        remove(file.path());
      } else {
        onWritten.accept(file);
      }
    }
    for (Output output : execution.outputs()) {
      Chart.of(output)
          .ifPresent(chart -> hold(chart.name(), chart.bytes().length, chart::bytes, fence));
    }
  }

  /** If the bytes cannot be had, it holds the failure, so that a link to them can say why. */
  private void hold(String path, long size, Supplier<byte[]> source, DeletionFence fence) {
    try {
      checkSize(path, size);
      byte[] bytes = source.get();
      checkSize(path, bytes.length); // The first size was only the sandbox's claim.
      put(path, out -> out.write(bytes), bytes.length, fence);
    } catch (SandboxException e) {
      ContentWriter failing =
          out -> {
            throw e;
          };
      put(path, failing, 0, fence);
    }
  }

  private void put(String path, ContentWriter content, long size, DeletionFence fence) {
    cache.put(owner, path, new Entry(content, fence), size);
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
