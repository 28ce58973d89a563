package dev.langchain4j.sandbox.spring;

import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;

/**
 * The controller that serves artifacts.
 *
 * @param enabled Whether to serve artifacts. It needs Spring MVC and an ArtifactAccess bean.
 * @param path The path below which they are served.
 */
record ArtifactProperties(
    @DefaultValue("false") boolean enabled, @DefaultValue(DEFAULT_PATH) String path) {
  static final String ENABLED = DeclaredProperties.PREFIX + ".artifacts.enabled";
  static final String PATH = DeclaredProperties.PREFIX + ".artifacts.path";
  static final String DEFAULT_PATH = "/artifacts";

  ArtifactProperties {
    if (!path.matches("(/[\\w-][\\w.-]*)+")) {
      throw new InvalidConfigurationPropertyValueException(
          PATH, path, "Give a plain path with no slash at its end, such as " + DEFAULT_PATH);
    }
  }
}
