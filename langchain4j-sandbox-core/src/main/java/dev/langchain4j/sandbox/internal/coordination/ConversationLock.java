package dev.langchain4j.sandbox.internal.coordination;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One sandbox's right to change a conversation, among all instances that share the store.
 *
 * <p>It is a queue lock. A sandbox takes the last ticket, waits until the holders of the earlier
 * ones have saved or died, and removes their tickets. A holder begins a change only while its
 * ticket is the last, and saves only while its ticket is there.
 *
 * <p>A flag beside the ticket says that the holder has nothing unsaved. A holder deletes the flag
 * before a change, which works on a full disk too, and then looks for a later ticket. A newcomer
 * creates its ticket, and then looks for the flag. So at least one of the two sees the other. A
 * dead holder with no flag has lost work, and the newcomer leaves a {@link LossNotices notice}.
 */
public final class ConversationLock {
  private static final Logger log = LoggerFactory.getLogger(ConversationLock.class);
  private static final int MAX_ATTEMPTS = 10;

  /** Nobody waits for a holder with nothing unsaved, so it only looks out for a deletion. */
  private static final Duration IDLE_POLL = Duration.ofSeconds(5);

  private final Locks locks;
  private final String name;
  private final RecordGroup records;
  private final String holder;
  private final AtomicBoolean polling = new AtomicBoolean();

  /** Orders the writes of the flag. It is held while the store is called, so it is no monitor. */
  private final ReentrantLock flagLock = new ReentrantLock();

  private volatile @Nullable Ticket ticket;
  private volatile boolean acquired;
  private volatile Flag flag = Flag.UNKNOWN;
  private volatile long clearedNanos;
  private volatile long setNanos;
  private List<Ticket> flagsTaken = List.of();
  private volatile long polledNanos = System.nanoTime();
  private volatile boolean erasedHere;
  private volatile Consumer<Boolean> onPoll = pinged -> {};

  public enum Status {
    HELD,
    /** Another sandbox waits for this one to save and end. */
    CONTESTED,
    /** The conversation was erased, or taken over. Nothing may be saved. */
    REVOKED
  }

  private enum Flag {
    SET,
    CLEAR,
    UNKNOWN
  }

  ConversationLock(Locks locks, String name, RecordGroup records, String holder) {
    this.locks = locks;
    this.name = name;
    this.records = records;
    this.holder = holder;
  }

  /**
   * Takes the lock, once the other sandboxes that have a ticket have saved or died.
   *
   * @param missing words what the last checkpoint lacks, if anything. It is told whether unsaved
   *     work is known to be lost; if not, the state was stored with no lock
   * @throws SandboxException {@code BUSY} if another instance is still at work after the timeout
   */
  public void acquire(Duration timeout, Function<Boolean, Optional<String>> missing)
      throws IOException {
    List<Ticket> others = enqueue();
    List<Ticket> earlier = others.stream().filter(other -> !other.holder().equals(holder)).toList();
    try {
      SaveStatus saved = locks.awaitSave(name, earlier, timeout);
      if (saved == SaveStatus.PENDING) {
        throw busy();
      }
      boolean lost = saved == SaveStatus.LOST;
      if (lost || others.isEmpty()) {
        leaveNotice(missing.apply(lost));
        locks.forgetUnrecordedLoss(name);
      }
      for (Ticket other : earlier) {
        other.removeFrom(records);
      }
      removeOwnOldTickets(others);
      acquired = true;
    } finally {
      if (!acquired) {
        tryToWithdraw();
      }
    }
  }

  /** An instance can attach to a shared sandbox again and again. */
  private void removeOwnOldTickets(List<Ticket> others) throws IOException {
    for (Ticket other : others) {
      if (other.instance().equals(locks.id()) && records.recent().has(other.savedFlag())) {
        other.removeFrom(records);
      }
    }
  }

  /** Takes the lock without waiting, from whoever has it, to erase the conversation. */
  void seize() throws IOException {
    List<Ticket> others = enqueue();
    for (Ticket other : others) {
      other.removeFrom(records);
    }
    if (!others.isEmpty()) {
      RecordGroups.awaitListingsExpired();
    }
    acquired = true;
  }

  /** Returns the other tickets, all of which are earlier. */
  private List<Ticket> enqueue() throws IOException {
    List<Ticket> queue = records.list().queue();
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      withdraw();
      Ticket own = new Ticket(queue.isEmpty() ? 1 : last(queue).number() + 1, locks.id(), holder);
      ticket = own;
      records.create(own.name());
      flag = Flag.CLEAR;
      clearedNanos = System.nanoTime();
      queue = records.list().queue();
      // Whoever is later may have looked before this ticket was there, and would not wait for it.
      if (!queue.isEmpty() && last(queue).equals(own)) {
        return queue.subList(0, queue.size() - 1);
      }
    }
    withdraw();
    throw busy();
  }

  public static SandboxException busy() {
    return new SandboxException(
        Reason.BUSY,
        "Another instance is still working on this conversation. Try later, or raise checkpointTimeout");
  }

  /** A notice quotes code, so it must not outlast a deletion that came meanwhile. */
  public void leaveNotice(Optional<String> text) throws IOException {
    if (text.isPresent()) {
      String notice = notices().add(text.get());
      if (statusIn(records.list()) == Status.REVOKED) {
        records.delete(notice);
      }
    }
  }

  public LossNotices notices() {
    return new LossNotices(records);
  }

  public boolean isAcquired() {
    return acquired;
  }

  /** Asks the store. While the flag is clear nobody can take over, so a recent listing will do. */
  public Status status() throws IOException {
    return statusIn(flag == Flag.CLEAR ? records.recent(clearedNanos) : records.list());
  }

  private Status statusIn(RecordGroup.Listing listing) {
    Ticket own = ticket;
    if (own == null || !listing.has(own.name())) {
      return Status.REVOKED;
    }
    if (flag == Flag.SET && listing.nanos() - setNanos > 0 && !listing.has(own.savedFlag())) {
      return Status.REVOKED; // By a sandbox that could write no ticket.
    }
    if (flag == Flag.CLEAR && listing.has(own.savedFlag())) {
      flag = Flag.UNKNOWN; // A write that timed out has landed after all.
    }
    return last(listing.queue()).holder().equals(holder) ? Status.HELD : Status.CONTESTED;
  }

  private static Ticket last(List<Ticket> queue) {
    return queue.get(queue.size() - 1);
  }

  /** Tells the store of unsaved work. */
  public void markUnsaved() throws IOException {
    flagLock.lock();
    try {
      Ticket own = ticket;
      if (!acquired) {
        takeOthersFlags();
      } else if (own != null && flag != Flag.CLEAR) {
        if (flag == Flag.SET && status() == Status.REVOKED) {
          return;
        }
        flag = Flag.UNKNOWN;
        records.delete(own.savedFlag());
        clearedNanos = System.nanoTime();
        flag = Flag.CLEAR;
      }
    } finally {
      flagLock.unlock();
    }
  }

  /**
   * Stands in for a ticket on a full disk. Taking the flags of holders that have saved revokes
   * them, and tells the next one that there is unsaved work.
   */
  private void takeOthersFlags() throws IOException {
    RecordGroup.Listing listing = records.list();
    List<Ticket> queue = listing.queue();
    boolean free = queue.stream().allMatch(other -> listing.has(other.savedFlag()));
    if (queue.isEmpty() || !(free || queue.equals(flagsTaken))) {
      throw new IOException("The conversation's lock could not be written");
    }
    records.delete(listing.starting(Ticket.SAVED));
    flagsTaken = queue;
  }

  /** Sets the flag if {@code allSaved} says so once no {@link #markUnsaved} can come between. */
  public void markSaved(BooleanSupplier allSaved) throws IOException {
    flagLock.lock();
    try {
      Ticket own = ticket;
      if (acquired && own != null && flag != Flag.SET && allSaved.getAsBoolean()) {
        flag = Flag.UNKNOWN;
        records.create(own.savedFlag());
        setNanos = System.nanoTime();
        flag = Flag.SET;
      }
    } finally {
      flagLock.unlock();
    }
  }

  /** Sets what follows each poll, on its thread. It is told whether someone asks for a save. */
  public void onPoll(Consumer<Boolean> listener) {
    onPoll = listener;
  }

  /** Returns false if it is too soon, or the last poll still waits for the store. */
  boolean beginPoll() {
    boolean due = flag != Flag.SET || System.nanoTime() - polledNanos > IDLE_POLL.toNanos();
    return due && !erasedHere && polling.compareAndSet(false, true);
  }

  /** Shows those who wait that this instance is alive. */
  void poll() {
    Ticket own = ticket;
    boolean pinged = false;
    try {
      if (own != null && records.list().has(own.ping())) {
        records.delete(own.ping());
        pinged = true;
      }
    } catch (IOException ignored) {
      // The listener's own calls of the store report it.
    } finally {
      polledNanos = System.nanoTime();
      polling.set(false);
    }
    onPoll.accept(pinged);
  }

  /** Whether this instance is erasing the conversation, and so will end the sandbox itself. */
  public boolean isErasedHere() {
    return erasedHere;
  }

  void erasedHere(boolean erased) {
    erasedHere = erased;
  }

  String name() {
    return name;
  }

  boolean has(Ticket other) {
    return other.equals(ticket);
  }

  /** The requests of those who wait to read the files from the store. */
  public List<String> readRequests() throws IOException {
    Ticket own = ticket;
    return own == null ? List.of() : records.recent().starting(own.readPrefix());
  }

  /** Tells readers that the store has the files of every change that ended before they asked. */
  public void answer(List<String> readRequests) throws IOException {
    records.delete(readRequests);
  }

  /** Gives the lock up and leaves no trace, for a holder that has nothing to save. */
  public void abandon() {
    tryToWithdraw();
    release();
  }

  private void tryToWithdraw() {
    try {
      withdraw();
    } catch (IOException e) {
      log.debug("A lock stays behind, and its successor will warn of a possible loss", e);
    }
  }

  void withdraw() throws IOException {
    Ticket own = ticket;
    if (own != null) {
      records.delete(List.of(own.name(), own.ping()));
      ticket = null;
    }
  }

  /** Remembers that work is lost of which the store could not be told, until it can be. */
  public void reportLossLater(DeletionFence fence) {
    if (!erasedHere) {
      locks.addUnrecordedLoss(name, fence);
    }
  }

  /** Stops answering. The ticket stays, so that the next holder sees whether all was saved. */
  public void release() {
    locks.release(this);
  }
}
