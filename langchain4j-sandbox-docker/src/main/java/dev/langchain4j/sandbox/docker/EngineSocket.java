package dev.langchain4j.sandbox.docker;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;

/** One connection to an engine. Closing it, from any thread, aborts a connect, read or write. */
interface EngineSocket extends Closeable {
  /** The two directions of a connection, which two threads may use at once. */
  record Streams(InputStream in, Writer out) {}

  /** Writes the first {@code count} bytes, with no buffering. */
  interface Writer {
    void write(byte[] bytes, int count) throws IOException;
  }

  Streams connect() throws IOException;

  /** Writes what the connection takes without blocking, which for some kinds is nothing. */
  default void tryWrite(ByteBuffer bytes) throws IOException {}

  /** The value of a request's Host header. */
  String host();

  /** What precedes the path of each request. */
  String pathPrefix();

  /** An engine at a {@code tcp://} address, with TLS if there is a context for it. */
  record Tcp(URI address, @Nullable SSLContext tls, Socket socket) implements EngineSocket {
    Tcp(URI address, @Nullable SSLContext tls) {
      this(address, tls, new Socket());
    }

    @Override
    public Streams connect() throws IOException {
      socket.setTcpNoDelay(true);
      socket.connect(new InetSocketAddress(address.getHost(), address.getPort()));
      Socket carrier = tls == null ? socket : secure(tls);
      OutputStream out = carrier.getOutputStream();
      return new Streams(carrier.getInputStream(), (bytes, count) -> out.write(bytes, 0, count));
    }

    private Socket secure(SSLContext context) throws IOException {
      SSLSocket secure =
          (SSLSocket)
              context
                  .getSocketFactory()
                  .createSocket(socket, address.getHost(), address.getPort(), true);
      SSLParameters parameters = secure.getSSLParameters();
      // Without this, a trusted certificate for any other host would be accepted.
      parameters.setEndpointIdentificationAlgorithm("HTTPS");
      secure.setSSLParameters(parameters);
      return secure;
    }

    @Override
    public String host() {
      return address.getRawAuthority();
    }

    @Override
    public String pathPrefix() {
      return address.getRawPath().replaceFirst("/$", "");
    }

    /** Closes the socket under TLS, since closing TLS itself would wait for a stalled write. */
    @Override
    public void close() throws IOException {
      socket.close();
    }
  }
}
