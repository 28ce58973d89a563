package dev.langchain4j.sandbox.internal.registry;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.internal.slot.SandboxKey;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts sandboxes in the background before a call needs them, on permits that are free. */
final class EarlyStarts {
  private static final Logger log = LoggerFactory.getLogger(EarlyStarts.class);

  private final Capacity capacity;
  private final Executor background;
  private final Map<SandboxKey, Reservation> underWay = new ConcurrentHashMap<>();

  EarlyStarts(Capacity capacity, Executor background) {
    this.capacity = capacity;
    this.background = background;
  }

  /** The spec is chosen on this thread, where the application can read its security context. */
  void start(SandboxHandle sandbox) {
    Reservation reservation = capacity.reserve(sandbox.nextSpec()).orElse(null);
    if (reservation == null) {
      return;
    }
    if (underWay.putIfAbsent(sandbox.key(), reservation) == null) {
      background.execute(() -> start(sandbox, reservation));
    } else {
      reservation.close();
    }
  }

  private void start(SandboxHandle sandbox, Reservation reservation) {
    try (reservation;
        SandboxCall call = sandbox.begin()) {
      call.startEarly(reservation);
    } catch (SandboxException e) {
      // The slot has reported a start that failed, and a call that needs the sandbox tries again.
      log.debug("{} did not start with its request", sandbox.key(), e);
    } finally {
      underWay.remove(sandbox.key());
    }
  }

  /**
   * Frees the permit of an early start that a call has overtaken. That call would otherwise wait
   * for room, or evict a sandbox, while a permit is held for it.
   */
  void cancel(SandboxKey key) {
    Optional.ofNullable(underWay.get(key)).ifPresent(Reservation::close);
  }
}
