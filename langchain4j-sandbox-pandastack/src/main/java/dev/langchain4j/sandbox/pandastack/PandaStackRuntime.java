package dev.langchain4j.sandbox.pandastack;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.spi.Capabilities;
import dev.langchain4j.sandbox.spi.Environment;
import dev.langchain4j.sandbox.spi.EnvironmentInfo;
import dev.langchain4j.sandbox.spi.EnvironmentRequest;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Runs each sandbox in a Firecracker microVM, on PandaStack's cloud or on a server of your own. Any
 * instance of the application finds a conversation's microVM again, so the registry needs an
 * application name. Closing a registry leaves conversations' microVMs running.
 *
 * <p>It is thread-safe and may serve several registries. It has been tested against a local server
 * that follows PandaStack's source, and not against PandaStack.
 */
public final class PandaStackRuntime implements SandboxRuntime {
  private final MicroVms vms;

  private PandaStackRuntime(MicroVms vms) {
    this.vms = vms;
  }

  /** Uses the template {@code code-interpreter}, and the key in {@code PANDASTACK_API_KEY}. */
  public static PandaStackRuntime create() {
    return builder().build();
  }

  public static Builder builder() {
    return new Builder();
  }

  /** Starts and deletes one microVM, which checks the key and the template. */
  @Override
  public Capabilities prepare(SandboxSpec spec) {
    EnvironmentRequest probe = EnvironmentRequest.probe(spec);
    return vms.create(probe)
        .machine()
        .probe(probe, Capabilities.builder("PandaStackRuntime").attachable(true))
        .build();
  }

  @Override
  public Environment acquire(EnvironmentRequest request) {
    if (request.digest().isEmpty()) {
      throw new SandboxException(
          Reason.UNSUPPORTED,
          "PandaStackRuntime has no warm pool, since a microVM's metadata cannot be changed to name"
              + " its conversation. Leave the pool's size at 0");
    }
    return vms.acquire(request);
  }

  @Override
  public List<EnvironmentInfo> list(String application) {
    return List.copyOf(vms.list(application));
  }

  @Override
  public void destroy(EnvironmentInfo environment) {
    vms.delete(environment.incarnation());
  }

  /** Deletes the microVMs whose sandbox has ended, which the service would keep for their TTL. */
  @Override
  public int sweep() {
    return vms.sweep();
  }

  /** Each setter checks its value and throws {@link IllegalArgumentException}. */
  public static final class Builder {
    private @Nullable String apiKey;
    private @Nullable URI endpoint;
    private String template = "code-interpreter";
    private Duration reconnectTimeout = Duration.ofSeconds(60);

    private Builder() {}

    /** It is sent only to the endpoint. Default: the variable {@code PANDASTACK_API_KEY}. */
    public Builder apiKey(String apiKey) {
      // The HTTP client would refuse other characters with a message that shows the key.
      require(
          apiKey != null && apiKey.strip().matches("[!-~]+"),
          "apiKey must be printable ASCII with no spaces. Set it, or PANDASTACK_API_KEY");
      this.apiKey = apiKey.strip();
      return this;
    }

    /** The server. Default: the variable {@code PANDASTACK_API}, or else the vendor's cloud. */
    public Builder endpoint(URI endpoint) {
      require(
          endpoint != null
              && endpoint.getHost() != null
              && endpoint.toString().matches("https?://[^@?#]+"),
          "endpoint must be an http or https address, with no user, query or fragment");
      this.endpoint = endpoint;
      return this;
    }

    /** Any template with {@code python3}, 3.10 or later. Default: {@code code-interpreter}. */
    public Builder template(String template) {
      require(
          template != null && template.matches("[\\w.-]{1,64}"),
          "template must have 1 to 64 letters, digits or ._-");
      this.template = template;
      return this;
    }

    /** How long to try to replace a dropped stream. Default: 60 s; at least 3 s. */
    public Builder reconnectTimeout(Duration timeout) {
      require(
          timeout != null && timeout.toSeconds() >= 3 && timeout.toSeconds() <= 3600,
          "reconnectTimeout must be from 3 to 3600 seconds");
      this.reconnectTimeout = timeout;
      return this;
    }

    /**
     * Calls no server: that waits for the first registry.
     *
     * @throws IllegalArgumentException if there is no key
     */
    public PandaStackRuntime build() {
      if (apiKey == null) {
        apiKey(System.getenv().getOrDefault("PANDASTACK_API_KEY", ""));
      }
      if (endpoint == null) {
        String cloud = "https://api.pandastack.ai";
        endpoint(URI.create(System.getenv().getOrDefault("PANDASTACK_API", cloud)));
      }
      Api api = new Api(Objects.requireNonNull(endpoint), Objects.requireNonNull(apiKey));
      return new PandaStackRuntime(new MicroVms(api, template, reconnectTimeout));
    }

    private static void require(boolean valid, String rule) {
      if (!valid) {
        throw new IllegalArgumentException(rule);
      }
    }
  }
}
