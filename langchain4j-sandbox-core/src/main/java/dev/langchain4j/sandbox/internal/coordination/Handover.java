package dev.langchain4j.sandbox.internal.coordination;

import dev.langchain4j.sandbox.internal.Deadline;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Json;
import java.io.IOException;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/** Asks another instance to save a conversation, and waits while that instance answers. */
final class Handover {
  /** A holder answers twice a second. One that is silent for this long is taken to be dead. */
  private static final Duration SILENCE = Duration.ofSeconds(3);

  /** An old ping may be from when the holder had nothing unsaved, and so was not listening. */
  private static final Duration LEAST_SILENCE = Duration.ofMillis(1200);

  private static final long POLL_MILLIS = 25;

  private Handover() {}

  /**
   * Waits for the holder's flag.
   *
   * @param ended says whether the holder is known to be gone, without asking it
   * @param enough says whether a listing shows that the flag is not needed
   */
  static SaveStatus await(
      RecordGroup records,
      Ticket ticket,
      Deadline deadline,
      BooleanSupplier ended,
      Predicate<RecordGroup.Listing> enough)
      throws IOException {
    Deadline silence = null;
    while (true) {
      boolean gone = ended.getAsBoolean();
      RecordGroup.Listing listing = records.list();
      if (!listing.has(ticket.name()) || listing.has(ticket.savedFlag()) || enough.test(listing)) {
        if (listing.has(ticket.ping())) {
          records.delete(ticket.ping()); // Left there, it would later pass for a long silence.
        }
        return SaveStatus.SAVED;
      } else if (gone) {
        return SaveStatus.LOST;
      } else if (!listing.has(ticket.ping())) {
        records.create(ticket.ping(), Json.object().put("millis", System.currentTimeMillis()));
        silence = Deadline.after(SILENCE);
      } else if (silence == null) {
        Duration left = SILENCE.minus(ageOfPing(records, ticket));
        silence = Deadline.after(left.compareTo(LEAST_SILENCE) > 0 ? left : LEAST_SILENCE);
      }
      if (silence.hasPassed()) {
        return SaveStatus.LOST;
      } else if (deadline.hasPassed()) {
        return SaveStatus.PENDING;
      }
      try {
        Thread.sleep(POLL_MILLIS);
      } catch (InterruptedException e) {
        throw Failures.cancelled(e);
      }
    }
  }

  /** So that not every reader of a dead instance's conversation waits so long for it. */
  private static Duration ageOfPing(RecordGroup records, Ticket ticket) throws IOException {
    long now = System.currentTimeMillis();
    long sent = records.read(ticket.ping()).map(ping -> ping.path("millis").asLong()).orElse(now);
    return Duration.ofMillis(Math.max(0, now - sent));
  }
}
