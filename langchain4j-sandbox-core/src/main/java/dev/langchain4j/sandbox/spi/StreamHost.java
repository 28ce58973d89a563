package dev.langchain4j.sandbox.spi;

import dev.langchain4j.sandbox.SandboxException;
import java.io.InputStream;
import java.nio.ByteBuffer;

/** Reaches a supervisor through its own standard streams. The sandbox ends when they do. */
public interface StreamHost extends SupervisorHost {
  /**
   * Starts the supervisor's command, and returns while its streams are copied in the background.
   *
   * @param stdin what one thread must copy to the process, flushing after each read. It ends when
   *     the environment does
   * @throws SandboxException if it cannot start, having left nothing behind
   */
  void start(InputStream stdin, Output output);

  /**
   * Writes as much to the process's stdin as it takes without blocking, and advances the buffer.
   * What is left comes from {@code stdin} as usual. This is optional, and saves waking the copying
   * thread for each cell.
   *
   * <p>It is called on the application's threads, one at a time, and only while the copying thread
   * waits in a read. It must not throw, and an interrupt of the calling thread must not close the
   * stream.
   */
  default void tryWrite(ByteBuffer bytes) {}
}
