package dev.langchain4j.sandbox.spi;

import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.Checks;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a registry asks a runtime for. Immutable. */
public final class EnvironmentRequest {
  private final SandboxSpec spec;
  private final String application;
  private final String instance;
  private final @Nullable String digest;
  private final boolean shareable;
  private final @Nullable Duration idleTimeout;
  private final Duration startTimeout;

  private EnvironmentRequest(Builder builder) {
    spec = builder.spec;
    application = builder.application;
    instance = builder.instance;
    digest = builder.digest;
    shareable = builder.shareable;
    idleTimeout = builder.idleTimeout;
    startTimeout = builder.startTimeout;
  }

  /** A request for the short-lived environment that a runtime may start in {@code prepare}. */
  public static EnvironmentRequest probe(SandboxSpec spec) {
    return builder(spec.toBuilder().clearMetadata().lifetime(Duration.ofMinutes(5)).build())
        .build();
  }

  /**
   * For a runtime's own errands and its tests. It starts from a request that belongs to nobody,
   * with the application and instance {@code probe}, and 60 s to start.
   */
  public static Builder builder(SandboxSpec spec) {
    return new Builder(Checks.notNull(spec, "spec"));
  }

  /** Its limits, lifetime and metadata. The registry runs the set-up. */
  public SandboxSpec spec() {
    return spec;
  }

  /** Up to 63 letters, digits and inner {@code ._-}, so that it fits a label. */
  public String application() {
    return application;
  }

  /** Names the asking registry, uniquely. Fit for a label. */
  public String instance() {
    return instance;
  }

  /** Whose it is, as 40 hexadecimal digits. Absent for one that waits in the warm pool. */
  public Optional<String> digest() {
    return Optional.ofNullable(digest);
  }

  /** Whether another instance may ask for the same digest: true only for a conversation's. */
  public boolean shareable() {
    return shareable;
  }

  /** How long it may go unused before it ends itself. Absent if it must not idle out. */
  public Optional<Duration> idleTimeout() {
    return Optional.ofNullable(idleTimeout);
  }

  /** How long the caller waits for the start. */
  public Duration startTimeout() {
    return startTimeout;
  }

  /** Builds an {@link EnvironmentRequest}. */
  public static final class Builder {
    private final SandboxSpec spec;
    private String application = "probe";
    private String instance = "probe";
    private @Nullable String digest;
    private boolean shareable;
    private @Nullable Duration idleTimeout;
    private Duration startTimeout = Duration.ofSeconds(60);

    private Builder(SandboxSpec spec) {
      this.spec = spec;
    }

    public Builder application(String application) {
      this.application = Checks.notBlank(application, "application");
      return this;
    }

    public Builder instance(String instance) {
      this.instance = Checks.notBlank(instance, "instance");
      return this;
    }

    public Builder digest(@Nullable String digest) {
      this.digest = digest;
      return this;
    }

    public Builder shareable(boolean shareable) {
      this.shareable = shareable;
      return this;
    }

    public Builder idleTimeout(@Nullable Duration idleTimeout) {
      this.idleTimeout = idleTimeout;
      return this;
    }

    public Builder startTimeout(Duration startTimeout) {
      this.startTimeout = Checks.positive(startTimeout, "startTimeout");
      return this;
    }

    public EnvironmentRequest build() {
      return new EnvironmentRequest(this);
    }
  }
}
