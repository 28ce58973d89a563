package dev.langchain4j.sandbox.docker;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A connection to an engine on this machine. Its channel is non-blocking, so the application's
 * threads can write to it: a blocking one would hold them up, and close when one is interrupted.
 */
final class UnixSocket implements EngineSocket {
  private final Path path;
  private final List<Closeable> opened = new ArrayList<>();
  private final SocketChannel channel;
  private final Selector readable;
  private final Selector writable;

  /** It opens all its file descriptors now, so that a running sandbox cannot run out of them. */
  UnixSocket(Path path) throws IOException {
    this.path = path;
    try {
      channel = own(SocketChannel.open(StandardProtocolFamily.UNIX));
      readable = own(Selector.open());
      writable = own(Selector.open());
    } catch (IOException e) {
      close();
      throw e;
    }
  }

  private <T extends Closeable> T own(T resource) {
    opened.add(resource);
    return resource;
  }

  @Override
  public Streams connect() throws IOException {
    channel.connect(UnixDomainSocketAddress.of(path));
    try {
      channel.configureBlocking(false).register(readable, SelectionKey.OP_READ);
      channel.register(writable, SelectionKey.OP_WRITE);
    } catch (ClosedSelectorException | CancelledKeyException e) {
      throw new AsynchronousCloseException();
    }
    return new Streams(new Input(), this::write);
  }

  @Override
  public void tryWrite(ByteBuffer bytes) throws IOException {
    channel.write(bytes);
  }

  private void write(byte[] bytes, int count) throws IOException {
    ByteBuffer rest = ByteBuffer.wrap(bytes, 0, count);
    channel.write(rest);
    while (rest.hasRemaining()) {
      await(writable);
      channel.write(rest);
    }
  }

  /** An interrupt closes the connection, as it would a blocking one. */
  private void await(Selector selector) throws IOException {
    try {
      selector.select(key -> {});
    } catch (ClosedSelectorException e) {
      throw new AsynchronousCloseException();
    }
    if (Thread.currentThread().isInterrupted()) {
      close();
      throw new ClosedByInterruptException();
    }
  }

  @Override
  public String host() {
    return "localhost";
  }

  @Override
  public String pathPrefix() {
    return "";
  }

  @Override
  public void close() throws IOException {
    for (Closeable resource : opened) {
      resource.close();
    }
  }

  private final class Input extends InputStream {
    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
      int count = 0;
      while (count == 0 && length > 0) {
        await(readable);
        count = channel.read(ByteBuffer.wrap(target, offset, length));
      }
      return count;
    }
  }
}
