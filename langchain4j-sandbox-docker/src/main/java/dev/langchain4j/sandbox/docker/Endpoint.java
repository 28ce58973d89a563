package dev.langchain4j.sandbox.docker;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.github.dockerjava.api.DockerClient;
import com.github.dockerjava.api.model.AuthConfig;
import com.github.dockerjava.api.model.AuthConfigurations;
import com.github.dockerjava.core.DockerClientConfig;
import com.github.dockerjava.core.DockerClientImpl;
import com.github.dockerjava.core.RemoteApiVersion;
import com.github.dockerjava.transport.DockerHttpClient;
import com.github.dockerjava.zerodep.ZerodepDockerHttpClient;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** An engine's address, and how to speak to it. */
record Endpoint(URI address, @Nullable SSLContext tls, RemoteApiVersion version)
    implements DockerClientConfig {
  /**
   * Reads an address as {@code DOCKER_HOST} has it.
   *
   * @param certificates the folder with the files for TLS, or null for none
   * @throws IllegalArgumentException if it cannot be used, with the reason as a phrase
   */
  static Endpoint parse(String host, @Nullable Path certificates) {
    URI address = address(host.contains("://") ? host : "tcp://" + host, certificates != null);
    boolean tcp = address.getScheme().equals("tcp");
    SSLContext tls = tcp && certificates != null ? ClientCertificates.read(certificates) : null;
    return new Endpoint(address, tls, RemoteApiVersion.unknown());
  }

  private static URI address(String host, boolean secure) {
    String scheme = host.substring(0, host.indexOf("://"));
    try {
      switch (scheme) {
        case "unix", "npipe" -> {
          return new URI(scheme, "", host.substring(scheme.length() + 3), null, null);
        }
        case "tcp" -> {
          URI given = new URI(host).parseServerAuthority();
          int port = given.getPort() >= 0 ? given.getPort() : secure ? 2376 : 2375;
          return new URI(scheme, null, given.getHost(), port, given.getPath(), null, null);
        }
        default ->
            throw new IllegalArgumentException(
                "only unix://, tcp:// and npipe:// are supported; for ssh://, forward the"
                    + " engine's socket with ssh -L and name the local end");
      }
    } catch (URISyntaxException e) {
      throw new IllegalArgumentException("it is no address: " + e.getReason(), e);
    }
  }

  /**
   * Whether it names a socket or a pipe that does not exist. docker-java would try a pipe for 10 s.
   * One that is only busy, or closed to this user, is not absent.
   */
  boolean isAbsent() {
    return !address.getScheme().equals("tcp") && Files.notExists(Path.of(address.getPath()));
  }

  Endpoint speaking(RemoteApiVersion agreed) {
    return new Endpoint(address, tls, agreed);
  }

  /**
   * A client for one call. Closing it is the only way to abort a call on every kind of socket, and
   * with no pool, no connection goes stale when the engine restarts.
   */
  DockerClient connect() {
    return DockerClientImpl.getInstance(this, transport());
  }

  private DockerHttpClient transport() {
    DockerHttpClient transport =
        new ZerodepDockerHttpClient.Builder().dockerHost(address).sslConfig(getSSLConfig()).build();
    // Only a Unix socket is aborted by an interrupt.
    return address.getScheme().equals("unix") ? new InterruptingTransport(transport) : transport;
  }

  /** As {@link #connect}, for attaching to a container's streams. */
  DockerClient connectToAttach() {
    if (address.getScheme().equals("npipe")) {
      return DockerClientImpl.getInstance(this, new NoDetachKeys(transport()));
    }
    try {
      EngineSocket socket =
          address.getScheme().equals("unix")
              ? new UnixSocket(Path.of(address.getPath()))
              : new EngineSocket.Tcp(address, tls);
      return DockerClientImpl.getInstance(this, new NoDetachKeys(new SocketAttach(socket)));
    } catch (IOException e) {
      throw new SandboxException(
          Reason.UNAVAILABLE,
          "No socket to the Docker engine could be opened: %s. Check the limit on open files"
              .formatted(e.getMessage()),
          e);
    }
  }

  @Override
  public URI getDockerHost() {
    return address;
  }

  @Override
  public RemoteApiVersion getApiVersion() {
    return version;
  }

  @Override
  public com.github.dockerjava.core.SSLConfig getSSLConfig() {
    return () -> tls;
  }

  @Override
  public ObjectMapper getObjectMapper() {
    return Engine.JSON;
  }

  @Override
  public AuthConfigurations getAuthConfigurations() {
    return new AuthConfigurations();
  }

  @Override
  public @Nullable AuthConfig effectiveAuthConfig(String image) {
    return null;
  }

  @Override
  public @Nullable String getRegistryUsername() {
    return null;
  }

  @Override
  public @Nullable String getRegistryPassword() {
    return null;
  }

  @Override
  public @Nullable String getRegistryEmail() {
    return null;
  }

  @Override
  public @Nullable String getRegistryUrl() {
    return null;
  }
}
