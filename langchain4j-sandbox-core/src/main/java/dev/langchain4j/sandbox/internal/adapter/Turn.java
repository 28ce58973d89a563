package dev.langchain4j.sandbox.internal.adapter;

import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.memory.ChatMemory;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.internal.files.Attachments;
import dev.langchain4j.sandbox.internal.registry.SandboxHandle;
import dev.langchain4j.sandbox.internal.slot.SandboxKey;
import dev.langchain4j.sandbox.internal.text.ModelText;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import dev.langchain4j.sandbox.internal.text.UploadText;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The files of one call of an AI Service. It hands the message's attachments to the sandbox, and
 * puts the announcement of all uploads on that message and on chat memory's copy of it. Its methods
 * are called one after another, though from several threads.
 *
 * <p>A retrieval augmentor that caches can give one message object to many users. So a conversation
 * with a memory works on copies. Any other call is known to the request's transformer only by its
 * message, and must write on that until it ends, through its {@link MessageLease}.
 */
final class Turn {
  private final InterpreterConfig config;
  private final SandboxHandle sandbox;
  private final Attachments attachments;
  private final MessageLease lease;
  private final UserMessage message;
  private final @Nullable ChatMemory memory;
  private volatile String announcement = "";
  private volatile @Nullable String inMemory;

  Turn(
      InterpreterConfig config,
      SandboxHandle sandbox,
      UserMessage message,
      @Nullable ChatMemory memory) {
    this.config = config;
    this.sandbox = sandbox;
    this.attachments = sandbox.registry().attachments();
    this.memory = memory;
    this.lease = new MessageLease(message);
    this.message = worksOnCopies() ? Messages.copyOf(message) : message;
  }

  private boolean isRun() {
    return sandbox.key().scope() == SandboxKey.Scope.RUN;
  }

  private boolean worksOnCopies() {
    return memory != null && !isRun();
  }

  /** {@code messages} are those of the call's first request. */
  void begin(List<ChatMessage> messages) {
    attachments.recheck(sandbox.key());
    attachments
        .unconfirmed(sandbox.key())
        .filter(text -> messages.stream().noneMatch(earlier -> carries(earlier, text)))
        .ifPresent(this::announce);
    List<Note> notes = new ArrayList<>();
    if (config.attachments) {
      // A run starts empty, so it also needs the files that earlier messages still show the model.
      for (ChatMessage each : isRun() ? messages : List.of(message)) {
        if (each instanceof UserMessage user) {
          InlineFile.allIn(user).forEach(file -> attach(file).ifPresent(notes::add));
        }
      }
    }
    announce(ModelText.notes(UploadText.bounded(notes, config.previewUploads)));
    announceUploads();
    if (!isRun()) {
      remember(announcement);
    }
  }

  private static boolean carries(ChatMessage message, String announcement) {
    return Messages.announcementOf(message).filter(announcement::equals).isPresent();
  }

  /** Empty if the file went straight into the workspace, which then announces it. */
  private Optional<Note> attach(InlineFile file) {
    String name = file.name();
    byte[] content = file.bytes().orElse(null);
    if (content == null) {
      return Optional.of(
          NoteKind.ATTACHMENT_NOT_SAVED.with(name, NoteKind.ATTACHMENT_NOT_BASE64.with()));
    }
    try {
      return sandbox.attach(name, content).map(path -> UploadText.ofWaiting(path, content));
    } catch (SandboxException e) {
      return Optional.of(Attachments.notSaved(sandbox.key(), name, e));
    }
  }

  /**
   * Adds what has been uploaded since it was last called, such as by another tool. What the message
   * cannot carry is left for the next cell's result.
   */
  void announceUploads() {
    if (worksOnCopies() || !lease.isShared()) {
      announce(ModelText.notes(sandbox.files().takeAnnouncements(config.previewUploads)));
    }
  }

  private void announce(String more) {
    if (!more.isEmpty()) {
      String longer = announcement.isEmpty() ? more : announcement + "\n" + more;
      announcement = longer;
      if (worksOnCopies()) {
        Messages.setAnnouncement(message, longer);
      } else {
        lease.write(longer);
      }
      if (!isRun()) {
        attachments.announced(sandbox.key(), longer, sandbox.fence());
      }
    }
  }

  /** A request has the call's own message or chat memory's, and both may lack the announcement. */
  List<ChatMessage> restoreIn(List<ChatMessage> messages) {
    boolean copied =
        UserMessage.findLast(messages)
            .filter(last -> last.contents().equals(message.contents()))
            .isPresent();
    return copied && !announcement.isEmpty()
        ? UserMessage.replaceLast(messages, message)
        : messages;
  }

  void end(boolean answered) {
    // A run's files end with it, and the next run announces its own.
    remember(isRun() ? "" : announcement);
    lease.release();
    if (answered) {
      attachments.confirm(sandbox.key(), announcement);
    }
  }

  /** The message is in chat memory before any hook runs, so it must be replaced there. */
  private void remember(String text) {
    if (memory == null
        || announcement.isEmpty()
        || text.equals(inMemory)
        || !canReplaceMessages(memory)) {
      return;
    }
    boolean first = inMemory == null && !isRun();
    inMemory = text;
    Threads.guarded(
        "Keeping an announcement in chat memory",
        () -> {
          List<ChatMessage> messages = memory.messages();
          UserMessage.findLast(messages)
              .filter(last -> first || last.contents().equals(message.contents()))
              .filter(last -> !carries(last, text))
              .ifPresent(
                  last -> {
                    UserMessage copy = Messages.copyOf(last);
                    Messages.setAnnouncement(copy, text);
                    memory.set(UserMessage.replaceLast(messages, copy));
                  });
        });
  }

  /** The interface's own {@code set} clears the memory first, which can delete the conversation. */
  private static boolean canReplaceMessages(ChatMemory memory) {
    try {
      return memory.getClass().getMethod("set", Iterable.class).getDeclaringClass()
          != ChatMemory.class;
    } catch (NoSuchMethodException e) {
      return false;
    }
  }
}
