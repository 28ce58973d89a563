package dev.langchain4j.sandbox.spring;

import dev.langchain4j.sandbox.pandastack.PandaStackRuntime;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import java.net.URI;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The PandaStack runtime.
 *
 * @param apiKey The workspace's API key. Default: the variable PANDASTACK_API_KEY.
 * @param endpoint The server. Default: the variable PANDASTACK_API, or else the vendor's cloud.
 * @param template Any template with python3, 3.10 or later. Default: code-interpreter.
 * @param reconnectTimeout How long to try to replace a dropped stream. Default: 60s.
 */
record PandaStackProperties(
    @Nullable String apiKey,
    @Nullable URI endpoint,
    @Nullable String template,
    @Nullable Duration reconnectTimeout) {

  /** Leaves the key out. */
  @Override
  public String toString() {
    return "PandaStackProperties[template=" + template + "]";
  }

  /** A separate class, since Spring reflects on the record even without this runtime's jar. */
  final class Factory {
    SandboxRuntime create(RuntimeCustomizers customizers) {
      PandaStackRuntime.Builder builder = PandaStackRuntime.builder();
      new PropertyApplier("pandastack")
          .setSecret("api-key", apiKey, builder::apiKey)
          .set("endpoint", endpoint, builder::endpoint)
          .set("template", template, builder::template)
          .set("reconnect-timeout", reconnectTimeout, builder::reconnectTimeout);
      return customizers.applyTo(builder).build();
    }
  }
}
