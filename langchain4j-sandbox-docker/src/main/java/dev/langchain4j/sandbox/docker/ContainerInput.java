package dev.langchain4j.sandbox.docker;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A container's stdin, on its way through docker-java to a transport. If it breaks, that is no
 * news, since the reading side reports the end.
 */
final class ContainerInput extends FilterInputStream {
  private static final Logger log = LoggerFactory.getLogger(ContainerInput.class);

  private volatile @Nullable EngineSocket socket;
  private boolean quiet;

  ContainerInput(InputStream in) {
    super(in);
  }

  /** Called by {@link SocketAttach}. The other transports do not show their connection. */
  void isCopiedTo(EngineSocket socket) {
    this.socket = socket;
  }

  /** See {@link dev.langchain4j.sandbox.spi.StreamHost#tryWrite}. */
  void tryWrite(ByteBuffer bytes) {
    EngineSocket target = socket;
    try {
      if (target != null) {
        target.tryWrite(bytes);
      }
    } catch (IOException e) {
      log.debug("A container's stdin broke", e);
    }
  }

  /** docker-java's copying thread dies of an uncaught exception if the container goes mid-write. */
  @Override
  public int read(byte[] target, int offset, int length) throws IOException {
    if (!quiet && Thread.currentThread().getName().startsWith("docker-java-")) {
      Thread.currentThread()
          .setUncaughtExceptionHandler((thread, e) -> log.debug("A container's stdin broke", e));
    }
    quiet = true;
    return in.read(target, offset, length);
  }
}
