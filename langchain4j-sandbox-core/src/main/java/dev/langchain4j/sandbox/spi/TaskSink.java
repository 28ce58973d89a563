package dev.langchain4j.sandbox.spi;

import dev.langchain4j.sandbox.Output;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes what a task produces. The library implements it, and any thread may call it. No method
 * blocks or runs application code.
 */
public interface TaskSink {
  /** Takes the next output. The sink bounds what it keeps. */
  void output(Output output);

  /** This many bytes of output were left out here. */
  void omitted(long bytes);

  /** The code asks for a line. The reply, null for none, may come on any thread. */
  void input(String prompt, Consumer<@Nullable String> reply);

  /**
   * Takes the next bytes of saved variables, or asks for them. At most four await their reply.
   *
   * @param restart whether the stream begins, or begins again, here
   */
  default void chunk(boolean restart, byte[] bytes, Consumer<byte[]> reply) {}

  /** The task waited behind another instance's, and its time starts only now. */
  void restartClock();

  /** The task has ended. If the environment ends instead, this need not be called. */
  void finish(Outcome outcome);
}
