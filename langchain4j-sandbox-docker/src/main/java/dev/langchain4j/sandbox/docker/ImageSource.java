package dev.langchain4j.sandbox.docker;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Which image the application chose, and what may be done to get it.
 *
 * @param name that of an image to pull, or null to build the recipe
 * @param prepare whether an absent image is pulled or built
 */
record ImageSource(
    SandboxImage recipe,
    @Nullable String name,
    boolean prepare,
    @Nullable String buildNetwork,
    boolean sendBuildCredentials) {

  /** The image on this engine, which has it already or gets it now. */
  Images.Image obtain(Engine engine, UserSettings userSettings) {
    Images images = new Images(engine, userSettings, sendBuildCredentials);
    if (prepare) {
      return name == null ? images.buildIfAbsent(recipe, buildNetwork) : images.pullIfAbsent(name);
    }
    String wanted = name == null ? recipe.tag() : name;
    return images
        .find(wanted)
        .orElseThrow(
            () ->
                new SandboxException(
                    Reason.BAD_IMAGE,
                    "The engine does not have the image %s, and prepareImage is off. %s"
                        .formatted(
                            wanted,
                            name == null
                                ? howToBuild(engine, userSettings.home())
                                : "Pull it with:\n  docker pull " + name)));
  }

  /** The recipe is inside a jar, so the command needs a copy of it. */
  private String howToBuild(Engine engine, Path home) {
    String network = new BuildNetwork(engine).usual(buildNetwork);
    String command =
        "\n  docker build %s--tag %s "
            .formatted(network.equals("default") ? "" : "--network " + network + " ", recipe.tag());
    String start =
        "Start once with it on, which follows your proxy, certificate and index settings, or ";
    Path folder =
        home.resolve(".cache/langchain4j-sandbox").resolve(recipe.tag().replace(':', '-'));
    try {
      recipe.exportTo(folder);
      return start + "run:" + command + '"' + folder + '"';
    } catch (SandboxException notWritable) {
      return start + "write its files with SandboxImage.exportTo and run:" + command + "FOLDER";
    }
  }
}
