package dev.langchain4j.sandbox.docker;

import static java.util.Objects.requireNonNullElse;
import static org.apache.commons.codec.digest.DigestUtils.sha256Hex;

import com.github.dockerjava.api.model.Version;
import com.github.dockerjava.core.RemoteApiVersion;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the engine as the {@code docker} command does, and agrees on an API version. */
final class EngineSearch {
  private static final Logger log = LoggerFactory.getLogger(EngineSearch.class);
  private static final RemoteApiVersion OLDEST = RemoteApiVersion.create(1, 40);
  private static final RemoteApiVersion PREFERRED = RemoteApiVersion.create(1, 44);

  private final UserSettings userSettings;
  private final Duration apiTimeout;
  private final List<String> tried = new ArrayList<>();

  private EngineSearch(UserSettings userSettings, Duration apiTimeout) {
    this.userSettings = userSettings;
    this.apiTimeout = apiTimeout;
  }

  static Endpoint find(UserSettings userSettings, Duration apiTimeout) {
    EngineSearch search = new EngineSearch(userSettings, apiTimeout);
    return search.run().orElseThrow(search::notFound);
  }

  /** An engine that the user chose is never replaced by another that happens to answer. */
  private Optional<Endpoint> run() {
    Optional<String> host = userSettings.variable("DOCKER_HOST");
    if (host.isPresent()) {
      return attempt("DOCKER_HOST", host.get(), certificatesFromVariables());
    }
    tried.add("DOCKER_HOST: not set");
    Optional<String> chosen = userSettings.variable("DOCKER_CONTEXT");
    String context =
        chosen.orElseGet(() -> userSettings.dockerConfig().path("currentContext").asText());
    if (!context.isEmpty() && !context.equals("default")) {
      Path contexts = userSettings.dockerFolder().resolve("contexts");
      String id = sha256Hex(context);
      String address =
          UserSettings.readJson(contexts.resolve("meta/" + id + "/meta.json"))
              .at("/Endpoints/docker/Host")
              .asText();
      Path certificates = contexts.resolve("tls/" + id + "/docker");
      String source = "the context " + Messages.quote(context);
      Optional<Endpoint> engine =
          address.isEmpty()
              ? failed(source, "it does not exist in " + contexts)
              : attempt(source, address, Files.isDirectory(certificates) ? certificates : null);
      // Desktop products leave their local context selected when they are stopped or removed.
      boolean remote = address.startsWith("tcp:") || address.startsWith("ssh:");
      if (engine.isPresent() || chosen.isPresent() || remote) {
        return engine;
      }
    }
    for (String address : userSettings.usualEngines()) {
      Optional<Endpoint> engine = attempt("a usual place", address, null);
      if (engine.isPresent()) {
        return engine;
      }
    }
    return Optional.empty();
  }

  private @Nullable Path certificatesFromVariables() {
    return userSettings.variable("DOCKER_TLS_VERIFY", "DOCKER_TLS").isEmpty()
        ? null
        : userSettings
            .variable("DOCKER_CERT_PATH")
            .map(Path::of)
            .orElse(userSettings.dockerFolder());
  }

  private Optional<Endpoint> attempt(String source, String address, @Nullable Path certificates) {
    String place = address + " (" + source + ")";
    try {
      Endpoint endpoint = Endpoint.parse(address, certificates);
      if (endpoint.isAbsent()) {
        return failed(
            place, "there is no such " + (address.startsWith("npipe:") ? "pipe" : "socket"));
      }
      Version version =
          Engine.at(endpoint, apiTimeout).call("tell its version", c -> c.versionCmd().exec());
      RemoteApiVersion agreed = agree(version);
      log.info("Using Docker {} at {}, API {}", version.getVersion(), place, agreed.getVersion());
      return Optional.of(endpoint.speaking(agreed));
    } catch (IllegalArgumentException e) {
      return failed(place, String.valueOf(e.getMessage()));
    } catch (SandboxException e) {
      if (e.reason() == Reason.CANCELLED) {
        throw e;
      }
      return failed(place, Engine.explain(e));
    }
  }

  private static RemoteApiVersion agree(Version version) {
    RemoteApiVersion newest = RemoteApiVersion.parseConfigWithDefault(version.getApiVersion());
    if (newest.equals(RemoteApiVersion.unknown()) || !newest.isGreaterOrEqual(OLDEST)) {
      throw new IllegalArgumentException(
          "its API version is " + version.getApiVersion() + ", but 1.40 (Docker 19.03) is needed");
    }
    RemoteApiVersion oldest =
        RemoteApiVersion.parseConfig(requireNonNullElse(version.getMinAPIVersion(), "1.40"));
    if (oldest.isGreater(PREFERRED)) {
      return oldest;
    }
    return newest.isGreater(PREFERRED) ? PREFERRED : newest;
  }

  private Optional<Endpoint> failed(String place, String why) {
    tried.add(place + ": " + why);
    return Optional.empty();
  }

  private SandboxException notFound() {
    return new SandboxException(
        Reason.UNAVAILABLE,
        "No Docker engine answered. Tried:\n  "
            + String.join("\n  ", tried)
            + "\nStart Docker, or set DOCKER_HOST to an engine that this user may reach. On Linux,"
            + " NamespaceRuntime needs no engine.");
  }
}
