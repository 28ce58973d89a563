package dev.langchain4j.sandbox.spi;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxSpec;
import java.util.List;
import java.util.Optional;

/**
 * Acquires, lists and destroys isolated environments. It knows nothing of conversations or models.
 * Implementations are thread-safe, may serve several registries, and throw {@link
 * SandboxException}.
 */
public interface SandboxRuntime {
  /**
   * Checks the set-up and prepares the image, so that a fault shows at start-up. A registry calls
   * it before it acquires, lists or sweeps. With a lazy start it calls it again until it succeeds,
   * and interrupts it on closing, so a failure must leave nothing behind.
   */
  Capabilities prepare(SandboxSpec spec);

  /**
   * False if its capabilities are never {@linkplain Capabilities#attachable() attachable}. A
   * registry with a lazy start can then read and delete stored state before the runtime is ready.
   */
  default boolean mayBeAttachable() {
    return true;
  }

  /**
   * Creates an environment or, on an {@linkplain Capabilities#attachable() attachable} runtime,
   * attaches to the one with the request's digest. It should give up after the request's start
   * timeout, and leaves nothing behind if it throws.
   */
  Environment acquire(EnvironmentRequest request);

  /** The application's live environments, whichever instance made them. */
  default List<EnvironmentInfo> list(String application) {
    return List.of();
  }

  /** The live environment with this digest. Worth overriding where listing is costly. */
  default Optional<EnvironmentInfo> find(String application, String digest) {
    return list(application).stream()
        .filter(info -> info.digest().equals(Optional.of(digest)))
        .findFirst();
  }

  /** Ends an environment that {@link #list} returned. One that is already gone is no error. */
  default void destroy(EnvironmentInfo environment) {
    throw new SandboxException(
        SandboxException.Reason.UNSUPPORTED, "This runtime cannot end another instance's sandbox");
  }

  /**
   * Removes what dead instances left, and nothing that a live one may use.
   *
   * @return how many environments it removed
   */
  default int sweep() {
    return 0;
  }

  /** Matches one successful {@link #prepare}: that registry is closed. */
  default void release() {}
}
