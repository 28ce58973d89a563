package dev.langchain4j.sandbox.docker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.github.dockerjava.api.DockerClient;
import com.github.dockerjava.api.async.ResultCallback;
import com.github.dockerjava.api.command.InspectImageResponse;
import com.github.dockerjava.api.model.AuthConfig;
import com.github.dockerjava.api.model.BuildResponseItem;
import com.github.dockerjava.api.model.ContainerConfig;
import com.github.dockerjava.api.model.Info;
import com.github.dockerjava.api.model.PullResponseItem;
import com.github.dockerjava.api.model.ResponseItem;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes an image present on the engine, by pulling or building it.
 *
 * @param sendCredentials whether a build gets the logins in the proxies' and indexes' addresses
 */
record Images(Engine engine, UserSettings userSettings, boolean sendCredentials) {
  private static final Logger log = LoggerFactory.getLogger(Images.class);
  private static final Duration LONGEST = Duration.ofHours(1);

  /**
   * What a container's set-up needs to know of its image.
   *
   * @param resolvesLocalhost whether it does so with an empty {@code /etc/hosts}
   */
  record Image(String name, String id, Set<String> volumes, boolean resolvesLocalhost) {}

  Images(Engine engine, UserSettings userSettings) {
    this(engine, userSettings, true);
  }

  Image pullIfAbsent(String name) {
    return find(name).orElseGet(() -> pull(name));
  }

  Image buildIfAbsent(SandboxImage recipe, @Nullable String network) {
    return find(recipe.tag())
        .orElseGet(
            () -> {
              pullIfAbsent(SandboxImage.BASE);
              return build(recipe.tag(), recipe.files(), network);
            });
  }

  Optional<Image> find(String name) {
    InspectImageResponse image;
    try {
      image = engine.call("look up the image " + name, c -> c.inspectImageCmd(name).exec());
    } catch (SandboxException e) {
      if (Engine.status(e) == 404) {
        return Optional.empty();
      }
      throw Engine.status(e) == 0 ? e : unusable("read", name, Engine.explain(e), "Check its name");
    }
    ContainerConfig config = requireNonNullElse(image.getConfig(), new ContainerConfig());
    Map<String, ?> volumes = requireNonNullElse(config.getVolumes(), Map.of());
    Map<String, String> labels = requireNonNullElse(config.getLabels(), Map.of());
    return Optional.of(
        new Image(
            name,
            requireNonNull(image.getId()),
            Set.copyOf(volumes.keySet()),
            "true".equals(labels.get("dev.langchain4j.sandbox.resolves-localhost"))));
  }

  private Image pull(String name) {
    log.info("Pulling the image {}", name);
    Info info = engine.call("describe itself", c -> c.infoCmd().exec());
    Optional<AuthConfig> login =
        new RegistryCredentials(userSettings)
            .forImage(name, requireNonNullElse(info.getIndexServerAddress(), ""));
    // With no tag, the engine would pull every tag.
    boolean tagged = name.lastIndexOf(':') > name.lastIndexOf('/');
    return this.<PullResponseItem>obtain(
        "pull",
        name,
        "Check its name, and run docker login if its registry needs that",
        (client, response) -> {
          var command = client.pullImageCmd(tagged ? name : name + ":latest");
          login.ifPresent(command::withAuthConfig);
          command.exec(response);
        });
  }

  Image build(String tag, Map<String, String> files, @Nullable String network) {
    log.info("Building the image {}. This happens once, and may take a few minutes", tag);
    BuildSettings settings = new BuildSettings(userSettings, sendCredentials);
    Map<String, byte[]> contents = new TreeMap<>();
    contents.put(SandboxImage.CERTIFICATES, settings.certificates());
    files.forEach((name, text) -> contents.put(name, text.getBytes(UTF_8)));
    byte[] context = archive(contents);
    String from = requireNonNull(files.get("Dockerfile")).lines().findFirst().orElseThrow();
    BuildNetwork.Choice choice = new BuildNetwork(engine).choose(network, settings, from);
    return this.<BuildResponseItem>obtain(
        "build",
        tag,
        "Check the added packages and the proxy, index and buildNetwork settings"
            + (sendCredentials
                ? ""
                : ". The build got no password, since sendBuildCredentials is off"),
        (client, response) -> {
          var command =
              client
                  .buildImageCmd(new ByteArrayInputStream(context))
                  .withTags(Set.of(tag))
                  .withNetworkMode(choice.network())
                  .withRemove(true)
                  .withForcerm(true);
          choice.arguments().forEach(command::withBuildArg);
          command.exec(response);
        });
  }

  private <T extends ResponseItem> Image obtain(
      String verb,
      String name,
      String advice,
      BiConsumer<DockerClient, ResultCallback<T>> command) {
    Progress progress = new Progress(name);
    try {
      engine.<T>follow(
          verb + " the image " + name, Deadline.after(LONGEST), progress::add, command);
    } catch (SandboxException e) {
      throw Engine.status(e) == 0 ? e : unusable(verb, name, Engine.explain(e), advice);
    }
    Optional<String> failure = progress.failure();
    if (failure.isPresent()) {
      throw unusable(verb, name, failure.get(), advice);
    }
    log.info("The image {} is ready", name);
    return find(name).orElseThrow(() -> unusable(verb, name, "the engine stopped early", advice));
  }

  private static SandboxException unusable(String verb, String name, String cause, String advice) {
    return new SandboxException(
        Reason.BAD_IMAGE,
        "Could not %s the image %s: %s%s%s"
            .formatted(verb, name, cause, cause.endsWith("\n") ? "" : ". ", advice));
  }

  /** A build's context, from its files by name. */
  static byte[] archive(Map<String, byte[]> contents) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (TarArchiveOutputStream tar = new TarArchiveOutputStream(bytes)) {
      for (Map.Entry<String, byte[]> file : contents.entrySet()) {
        TarArchiveEntry entry = new TarArchiveEntry(file.getKey());
        // As the docker command sends it, so that both share the engine's cache of layers.
        entry.setMode(0644);
        entry.setSize(file.getValue().length);
        tar.putArchiveEntry(entry);
        tar.write(file.getValue());
        tar.closeArchiveEntry();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }
}
