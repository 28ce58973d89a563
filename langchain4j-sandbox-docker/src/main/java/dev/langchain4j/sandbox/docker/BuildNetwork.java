package dev.langchain4j.sandbox.docker;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.dockerjava.api.model.BuildResponseItem;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Chooses a build's network, so that it reaches a proxy or an index on this machine's loopback.
 *
 * <p>An engine's address does not tell where it runs: a socket may lead into a virtual machine,
 * through ssh, or out of this JVM's container. So a trial build connects to a port that this JVM
 * has opened. A password then never goes to whatever listens on another machine's loopback.
 */
record BuildNetwork(Engine engine) {
  /** By this name, an engine in a virtual machine passes connections to its host's loopback. */
  static final String HOST_ALIAS = "host.docker.internal";

  static final String HOST = "host";

  private static final Logger log = LoggerFactory.getLogger(BuildNetwork.class);
  private static final String LOOPBACK = "127.0.0.1";
  private static final Duration TRIAL_TIME = Duration.ofMinutes(2);

  /** An engine that forwards a connection may do so a moment after the build has made it. */
  private static final int ARRIVAL_MILLIS = 300;

  /** The step always fails, so that it leaves no image behind. */
  private static final String TRIAL = "%s\nRUN timeout 5 bash -c ': >/dev/tcp/%s/%s'; exit 1\n";

  /** A network, and the build arguments that are right on it. */
  record Choice(String network, Map<String, String> arguments) {}

  /** The network of a build that needs nothing on this machine. */
  String usual(@Nullable String chosen) {
    return chosen != null ? chosen : hasBridge() ? "default" : HOST;
  }

  private boolean hasBridge() {
    return engine.call("list its networks", c -> c.listNetworksCmd().exec()).stream()
        .anyMatch(network -> List.of("bridge", "podman").contains(network.getName()));
  }

  /**
   * Tries the host's network and then {@link #HOST_ALIAS}, if a setting needs that.
   *
   * @param chosen the application's network, which is never replaced. With the host's, loopback is
   *     taken to mean the engine's own
   * @param from the {@code FROM} line for trials, whose image is present and has bash
   */
  Choice choose(@Nullable String chosen, BuildSettings settings, String from) {
    String usual = usual(chosen);
    Map<String, ServerAddress> local = settings.onLoopback();
    if (local.isEmpty() || HOST.equals(chosen)) {
      return new Choice(usual, settings.arguments());
    }
    if (chosen == null && reachesThisMachine(from, HOST, LOOPBACK)) {
      log.info("Building on the host's network, to reach {}", local);
      return new Choice(HOST, settings.arguments());
    }
    if (reachesThisMachine(from, usual, HOST_ALIAS)) {
      log.info("The build reaches {} by way of {}", local, HOST_ALIAS);
      return new Choice(usual, settings.argumentsThrough(HOST_ALIAS));
    }
    if (settings.needsLoopback()) {
      throw unreachable(local, chosen);
    }
    log.warn("The build cannot reach {}, and fails if it needs to", local);
    return new Choice(usual, settings.arguments());
  }

  private boolean reachesThisMachine(String from, String network, String host) {
    try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getAllByName(LOOPBACK)[0])) {
      String dockerfile = TRIAL.formatted(from, host, listener.getLocalPort());
      byte[] context = Images.archive(Map.of("Dockerfile", dockerfile.getBytes(UTF_8)));
      engine.<BuildResponseItem>follow(
          "try the network for a build",
          Deadline.after(TRIAL_TIME),
          item -> log.debug("A trial build said {}", item),
          (client, response) ->
              client
                  .buildImageCmd(new ByteArrayInputStream(context))
                  .withNetworkMode(network)
                  .withForcerm(true)
                  .exec(response));
      listener.setSoTimeout(ARRIVAL_MILLIS);
      listener.accept().close();
      return true;
    } catch (SocketTimeoutException e) {
      return false;
    } catch (IOException e) {
      throw Messages.ioFailure("listen on loopback for a trial build", e);
    } catch (SandboxException e) {
      if (Engine.status(e) == 0) {
        throw e;
      }
      log.debug("The engine refused a trial build", e);
      return false;
    }
  }

  private static SandboxException unreachable(
      Map<String, ServerAddress> local, @Nullable String chosen) {
    String cause =
        chosen == null
            ? "the engine is remote, rootless or outside this JVM's container"
            : "buildNetwork is " + Messages.quote(chosen) + ", which you can leave unset";
    return new SandboxException(
        Reason.BAD_IMAGE,
        ("The image's build would use %s on this machine's loopback, which it cannot reach: %s."
                + " Give each setting an address that the engine can reach (a proxy's"
                + " also goes in proxies.default of Docker's config.json), or build the image"
                + " elsewhere from SandboxImage.exportTo. If the address means the engine's own"
                + " machine, set buildNetwork to host")
            .formatted(local, cause));
  }
}
