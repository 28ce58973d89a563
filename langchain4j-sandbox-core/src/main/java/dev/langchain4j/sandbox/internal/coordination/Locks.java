package dev.langchain4j.sandbox.internal.coordination;

import dev.langchain4j.sandbox.internal.Deadline;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.LruMap;
import dev.langchain4j.sandbox.internal.Sha256;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A registry's {@link ConversationLock}s. */
public final class Locks {
  private static final Logger log = LoggerFactory.getLogger(Locks.class);

  private final String id = shortDigest(UUID.randomUUID().toString());
  private final RecordGroups groups;
  private final Executor background;
  private final Set<ConversationLock> live = ConcurrentHashMap.newKeySet();

  /** The conversations that lost work while the store could not be told. */
  private final Map<String, DeletionFence> unrecordedLosses = LruMap.of(10_000);

  private final AtomicBoolean recording = new AtomicBoolean();

  public Locks(RecordGroups groups, Executor background) {
    this.groups = groups;
    this.background = background;
  }

  private static String shortDigest(String text) {
    return Sha256.of(text).substring(0, 20);
  }

  String id() {
    return id;
  }

  /** A lock that is not acquired yet. It is polled until it is released. */
  public ConversationLock newLock(String conversation, String sandboxId) {
    ConversationLock lock =
        new ConversationLock(this, conversation, groups.of(conversation), shortDigest(sandboxId));
    live.add(lock);
    return lock;
  }

  void release(ConversationLock lock) {
    live.remove(lock);
  }

  /**
   * Revokes every sandbox's lock and drops the loss notices, then runs the erasure while new
   * sandboxes wait. If that fails, the next sandbox is told that work may be missing.
   */
  public void erase(String conversation, Failures.IoAction erasure) throws IOException {
    List<ConversationLock> own =
        live.stream().filter(lock -> lock.name().equals(conversation)).toList();
    ConversationLock lock = newLock(conversation, UUID.randomUUID().toString());
    own.forEach(other -> other.erasedHere(true));
    try {
      lock.seize();
      erasure.run();
      lock.notices().clear();
      unrecordedLosses.remove(conversation);
      lock.withdraw();
    } catch (IOException | RuntimeException e) {
      own.forEach(other -> other.erasedHere(false));
      throw e;
    } finally {
      lock.release();
    }
  }

  /** Has whoever holds the conversation save it, and says whether the store then has it all. */
  public SaveStatus awaitSave(String conversation, Duration timeout) throws IOException {
    return awaitSave(conversation, unsavedIn(groups.of(conversation)), timeout);
  }

  /** Whether another instance has a ticket. One that has ended leaves its ticket behind. */
  public boolean isElsewhere(String conversation) throws IOException {
    return groups.of(conversation).list().queue().stream()
        .anyMatch(ticket -> !ticket.instance().equals(id));
  }

  private static List<Ticket> unsavedIn(RecordGroup records) throws IOException {
    RecordGroup.Listing listing = records.list();
    return listing.queue().stream().filter(ticket -> !listing.has(ticket.savedFlag())).toList();
  }

  /**
   * As {@link #awaitSave}, for a reader of files, who need not wait for a running cell.
   *
   * @throws SandboxException {@code BUSY} after the timeout
   */
  public void awaitFiles(String conversation, Duration timeout) throws IOException {
    RecordGroup records = groups.of(conversation);
    Deadline deadline = Deadline.after(timeout);
    for (Ticket ticket : unsavedIn(records)) {
      if (hasEndedHere(ticket)) {
        continue;
      }
      String request = ticket.readPrefix() + "-" + shortDigest(UUID.randomUUID().toString());
      records.create(request);
      try {
        if (Handover.await(
                records, ticket, deadline, () -> hasEndedHere(ticket), now -> !now.has(request))
            == SaveStatus.PENDING) {
          throw ConversationLock.busy();
        }
      } finally {
        records.delete(request);
      }
    }
  }

  SaveStatus awaitSave(String conversation, List<Ticket> tickets, Duration timeout)
      throws IOException {
    Deadline deadline = Deadline.after(timeout);
    boolean lost = false;
    for (Ticket ticket : tickets) {
      SaveStatus status =
          Handover.await(
              groups.of(conversation),
              ticket,
              deadline,
              () -> hasEndedHere(ticket),
              listing -> false);
      if (status == SaveStatus.PENDING) {
        return status;
      }
      lost |= status == SaveStatus.LOST;
    }
    return lost || unrecordedLosses.containsKey(conversation) ? SaveStatus.LOST : SaveStatus.SAVED;
  }

  private boolean hasEndedHere(Ticket ticket) {
    return ticket.instance().equals(id) && live.stream().noneMatch(lock -> lock.has(ticket));
  }

  public LossNotices noticesOf(String conversation) {
    return new LossNotices(groups.of(conversation));
  }

  void addUnrecordedLoss(String conversation, DeletionFence fence) {
    unrecordedLosses.put(conversation, fence);
  }

  void forgetUnrecordedLoss(String conversation) {
    unrecordedLosses.remove(conversation);
  }

  /** Call it twice a second. It does not block. */
  public void poll() {
    for (ConversationLock lock : live) {
      if (lock.beginPoll()) {
        background.execute(() -> Threads.guarded("Polling a conversation's lock", lock::poll));
      }
    }
    if (!unrecordedLosses.isEmpty() && recording.compareAndSet(false, true)) {
      background.execute(
          () -> {
            Threads.guarded("Recording losses", this::recordLosses);
            recording.set(false);
          });
    }
  }

  /** Tells the store of the losses that it missed. It stops at the first failure. */
  public void recordLosses() {
    try {
      for (String conversation : List.copyOf(unrecordedLosses.keySet())) {
        DeletionFence fence = unrecordedLosses.get(conversation);
        if (fence != null && !fence.isClosed()) {
          noticesOf(conversation).add(NoteKind.WORK_MAY_BE_MISSING.with().text());
        }
        unrecordedLosses.remove(conversation, fence);
      }
    } catch (IOException e) {
      log.debug("The store cannot be told of lost work yet", e);
    }
  }
}
