package dev.langchain4j.sandbox.internal.files;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.langchain4j.sandbox.FileInfo;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.LruMap;
import dev.langchain4j.sandbox.internal.coordination.DeletionFence;
import dev.langchain4j.sandbox.internal.files.AttachmentRepository.Entry;
import dev.langchain4j.sandbox.internal.journal.JournalWriter;
import dev.langchain4j.sandbox.internal.kernel.Access;
import dev.langchain4j.sandbox.internal.kernel.Admission;
import dev.langchain4j.sandbox.internal.kernel.ByteLimit;
import dev.langchain4j.sandbox.internal.kernel.Kernel;
import dev.langchain4j.sandbox.internal.slot.PendingNotes;
import dev.langchain4j.sandbox.internal.slot.SandboxKey;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import dev.langchain4j.sandbox.spi.Workspace;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gets the files that users attach to messages into workspaces, for a whole registry.
 *
 * <p>An attachment starts no sandbox. While there is none it waits in the {@link
 * AttachmentRepository}, under the name that the model is told. Every call that needs a kernel
 * passes {@link #deliver} first, which moves what waits into the workspace. So each attachment is
 * written once, and it never replaces a file: a name that is taken gets a number.
 */
public final class Attachments {
  private static final Logger log = LoggerFactory.getLogger(Attachments.class);
  private static final int REMEMBERED = 10_000;
  private static final int MAX_NUMBER = 1000;

  private final AttachmentRepository repository;

  /** Held while a name is chosen and taken, and while a cell must wait for a delivery. */
  private final LoadingCache<SandboxKey, Lock> locks =
      Caffeine.newBuilder().weakValues().build(key -> new ReentrantLock());

  /** The kernel that has been given all that waited, so that a cell need not ask the store. */
  private final Map<SandboxKey, String> deliveredTo = LruMap.of(REMEMBERED);

  /** Announcements whose request has not been answered yet, and may never be. */
  private final Map<SandboxKey, Announcement> unconfirmed = LruMap.of(1000);

  /** The fence shows whether the conversation has been deleted since, on any instance. */
  private record Announcement(String text, DeletionFence fence) {}

  public Attachments(AttachmentRepository repository) {
    this.repository = repository;
  }

  /**
   * Keeps a file for the key's next sandbox, and returns its path there. Empty if it cannot wait,
   * for lack of room or of the store.
   *
   * @param saved the files that this sandbox will be restored with
   */
  public Optional<String> hold(
      SandboxKey key, Failures.Io<Optional<Workspace>> saved, String name, byte[] content) {
    try {
      return locked(key, () -> add(key, repository.list(key), saved.get(), name, content, true));
    } catch (IOException | SandboxException e) {
      log.warn("An attachment for {} cannot wait in the store: {}", key, e.toString());
      return Optional.empty();
    }
  }

  private Optional<String> add(
      SandboxKey key,
      List<Entry> waiting,
      Optional<Workspace> saved,
      String name,
      byte[] content,
      boolean durable)
      throws IOException {
    String path = pathFor(name, content, waiting, saved);
    boolean held =
        waiting.stream().anyMatch(entry -> entry.isAt(path))
            || repository.add(key, waiting, path, content, durable);
    deliveredTo.remove(key);
    return held ? Optional.of(path) : Optional.empty();
  }

  /**
   * Writes a file now, which starts the sandbox, and has it announced like any upload. Writes are
   * refused while the store is away. The file then waits in memory for the next cell, which warns
   * that nothing is saved, and its path is returned for the caller to announce.
   */
  public Optional<String> write(SandboxKey key, WorkspaceFiles files, String name, byte[] content) {
    AtomicBoolean written = new AtomicBoolean();
    WorkspaceAccess.Transfer<String> transfer =
        (workspace, notes) -> {
          String path = locked(key, () -> place(files, workspace, name, content));
          notes.uploaded(path, content.length);
          written.set(true);
          return path;
        };
    try {
      Failures.io(
          "write an attachment", () -> files.access().use(WorkspaceAccess.Purpose.WRITE, transfer));
    } catch (SandboxException e) {
      if (e.reason() != Reason.IO) {
        throw e;
      }
      if (!written.get()) {
        return Optional.of(holdInMemory(key, name, content).orElseThrow(() -> e));
      }
    }
    return Optional.empty();
  }

  private Optional<String> holdInMemory(SandboxKey key, String name, byte[] content) {
    Failures.Io<Optional<String>> adding =
        () -> add(key, repository.listInMemory(key), Optional.empty(), name, content, false);
    return Failures.io("keep an attachment", () -> locked(key, adding));
  }

  /** Moves what waits into a kernel. The model is told of what cannot be moved. */
  public void deliver(SandboxKey key, WorkspaceFiles files, Kernel kernel, PendingNotes notes) {
    String id = kernel.info().id();
    if (id.equals(deliveredTo.get(key))) {
      return;
    }
    Failures.io(
        "deliver attachments",
        () ->
            locked(
                key,
                () -> {
                  if (!id.equals(deliveredTo.get(key))) {
                    deliverAll(key, files, kernel, notes);
                    deliveredTo.put(key, id);
                  }
                  return id;
                }));
  }

  private void deliverAll(SandboxKey key, WorkspaceFiles files, Kernel kernel, PendingNotes notes) {
    if (repository.takeExpired(key)) {
      notes.addForModel(NoteKind.ATTACHMENTS_EXPIRED.with());
    }
    for (Entry entry : waiting(key)) {
      String name = "an attached file";
      // One that is only in memory is no safer there, so like a cell it goes in without the store.
      Access access = repository.listInMemory(key).contains(entry) ? Access.CELL : Access.CHANGE;
      try (Admission change = kernel.admit(access).orElseThrow(Failures::closed)) {
        AttachmentRepository.File file = repository.read(key, entry).orElse(null);
        if (file != null) {
          name = file.path();
          String path = place(files, kernel.workspace(), name, file.content());
          change.confirm();
          if (!path.equals(name)) {
            notes.addForModel(NoteKind.ATTACHMENT_RENAMED.with(name, path));
          }
          remove(key, entry);
        }
      } catch (IOException | SandboxException e) {
        Failures.throwIfInterrupted();
        notes.addForModel(notSaved(key, name, e));
        if (isNoRoom(e)) {
          remove(key, entry); // Every later request would move it again in vain.
        }
      }
    }
  }

  /** A record that stays is delivered again, which replaces no file. */
  private void remove(SandboxKey key, Entry entry) {
    try {
      repository.remove(key, entry);
    } catch (IOException | SandboxException e) {
      log.warn("An attachment of {} stays in the store: {}", key, e.toString());
    }
  }

  /** Logs why a file is not in the workspace. The note for the model has no details of the host. */
  public static Note notSaved(SandboxKey key, String name, Exception cause) {
    log.warn("An attachment could not be put in the workspace of {}: {}", key, cause.toString());
    NoteKind why = isNoRoom(cause) ? NoteKind.ATTACHMENT_TOO_LARGE : NoteKind.ATTACHMENT_NOT_MOVED;
    return NoteKind.ATTACHMENT_NOT_SAVED.with(name, why.with());
  }

  private static boolean isNoRoom(Exception cause) {
    return cause instanceof SandboxException known
        && (known.reason() == Reason.DISK_FULL || known.reason() == Reason.TOO_LARGE);
  }

  private static String place(
      WorkspaceFiles files, Workspace workspace, String name, byte[] content) throws IOException {
    Optional<JournalWriter> journal = files.journals().get();
    String path = pathFor(name, content, List.of(), Optional.of(workspace));
    files.store(journal, workspace, path, new ByteArrayInputStream(content));
    return path;
  }

  /** The first name that is free or has these very bytes, as it does when a message is retried. */
  private static String pathFor(
      String name, byte[] content, List<Entry> waiting, Optional<Workspace> workspace)
      throws IOException {
    for (int number = 1; number <= MAX_NUMBER; number++) {
      String path = AttachmentNames.numbered(name, number);
      if (waiting.stream().noneMatch(entry -> entry.isAt(path) && !entry.holds(content))
          && (workspace.isEmpty() || canTake(workspace.get(), path, content))) {
        return path;
      }
    }
    throw new SandboxException(Reason.TOO_LARGE, MAX_NUMBER + " attachments have the same name");
  }

  private static boolean canTake(Workspace workspace, String path, byte[] content)
      throws IOException {
    try {
      List<FileInfo> present = workspace.list(path);
      return present.size() == 1
          && present.get(0).path().equals(path)
          && present.get(0).size() == content.length
          && Arrays.equals(ByteLimit.readAll(workspace, path, content.length), content);
    } catch (SandboxException e) {
      return switch (e.reason()) {
        case NOT_FOUND -> true;
        case INVALID_PATH, TOO_LARGE -> false; // A link that leads out, or a huge folder.
        default -> throw e;
      };
    }
  }

  /** Whether any attachment waits for the key's sandbox. */
  public boolean anyWaiting(SandboxKey key) {
    return !waiting(key).isEmpty();
  }

  /** A store that is down must not stop a cell. The next request asks it again. */
  private List<Entry> waiting(SandboxKey key) {
    try {
      return repository.list(key);
    } catch (IOException | SandboxException e) {
      log.warn("The attachments that wait for {} could not be listed: {}", key, e.toString());
      return repository.listInMemory(key);
    }
  }

  /** Has the next call look again, for what another instance has added or a failure has left. */
  public void recheck(SandboxKey key) {
    deliveredTo.remove(key);
  }

  /** The announcement of the key's last request, if that has not been answered. */
  public Optional<String> unconfirmed(SandboxKey key) {
    return Optional.ofNullable(unconfirmed.get(key))
        .filter(kept -> !kept.fence.isClosed())
        .map(Announcement::text);
  }

  /** Keeps an announcement until {@link #confirm}, in case its request fails. */
  public void announced(SandboxKey key, String announcement, DeletionFence fence) {
    unconfirmed.put(key, new Announcement(announcement, fence));
  }

  public void confirm(SandboxKey key, String announcement) {
    unconfirmed.computeIfPresent(key, (same, kept) -> kept.text.equals(announcement) ? null : kept);
  }

  /** Drops all that waits for the key. */
  public void erase(SandboxKey key) {
    unconfirmed.remove(key);
    deliveredTo.remove(key);
    repository.takeExpired(key);
    Failures.run(
        "erase a conversation's attachments",
        () -> {
          for (Entry entry : repository.list(key)) {
            repository.remove(key, entry);
          }
        });
  }

  private <T> T locked(SandboxKey key, Failures.Io<T> work) throws IOException {
    Lock lock = locks.get(key);
    try {
      if (!lock.tryLock() && !lock.tryLock(2, TimeUnit.MINUTES)) {
        throw new SandboxException(Reason.BUSY, "Attachments were still being moved after 2 min");
      }
    } catch (InterruptedException e) {
      throw Failures.cancelled(e);
    }
    try {
      return work.get();
    } finally {
      lock.unlock();
    }
  }
}
