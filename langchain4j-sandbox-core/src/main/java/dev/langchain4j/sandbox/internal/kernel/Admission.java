package dev.langchain4j.sandbox.internal.kernel;

import dev.langchain4j.sandbox.internal.text.Note;
import java.util.List;

/** One call's permission to use a {@link Kernel}. It belongs to the calling thread. */
public interface Admission extends AutoCloseable {
  /** For a kernel whose state ends with it. */
  Admission FREE = () -> {};

  /** What a cell's reader should know of the conditions that it runs in. No state is lost yet. */
  default List<Note> warnings() {
    return List.of();
  }

  /** Call it before a change is reported as done. It throws if the change will not be saved. */
  default void confirm() {}

  @Override
  void close();
}
