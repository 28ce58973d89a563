package dev.langchain4j.sandbox.internal.tool;

import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.OutputImage;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.internal.approval.Answer;
import dev.langchain4j.sandbox.internal.approval.ApprovalService;
import dev.langchain4j.sandbox.internal.registry.SandboxHandle;
import dev.langchain4j.sandbox.internal.telemetry.Attribution;
import dev.langchain4j.sandbox.internal.telemetry.Incidents;
import dev.langchain4j.sandbox.internal.text.ModelText;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Passes each call to its tool's handler, and makes the answer into what the model reads. */
public record ToolDispatcher(
    ToolTable tools, ToolTable.Settings settings, ApprovalService approvals) {
  private static final int MAX_IMAGES = 4;

  /** What the model reads of a call that threw. */
  public ToolResult failure(RuntimeException thrown, Attribution whose) {
    SandboxException failure =
        thrown instanceof SandboxException known
            ? known
            : new SandboxException(
                Reason.START_FAILED,
                "Preparing a tool call threw " + thrown.getClass().getName(),
                thrown);
    Incidents.callFailed("A tool call failed", failure, whose);
    return new ToolResult(Answer.failed(failure), explain(failure), List.of());
  }

  public ToolResult call(String tool, Map<String, @Nullable Object> arguments, Caller caller) {
    Answer answer = tools.named(tool).handler().apply(arguments, caller);
    SandboxHandle sandbox = caller.sandbox();
    List<Note> news = new ArrayList<>();
    Threads.guarded(
        "Reading approval outcomes",
        () -> news.addAll(approvals.takeOutcomes(sandbox.key(), caller.conversation())));
    news.addAll(sandbox.takeNews(settings.previewUploads()));
    news.removeIf(
        note -> note.kind() == NoteKind.APPLICATION_SUPPLIES && tools.hasDescribed(note, caller));
    Function<String, Optional<String>> saver = sandbox.files()::saveOutput;
    Execution execution = answer.execution();
    if (execution == null) {
      String body = answer.failure() != null ? explain(answer.failure()) : answer.note().text();
      return new ToolResult(
          answer,
          ModelText.fit(body, "", ModelText.notes(news), settings.maxCharacters(), saver),
          List.of());
    }
    List<Picture> pictures = settings.sendImages() ? pictures(execution.images(), news) : List.of();
    return new ToolResult(
        answer, ModelText.of(execution, news, settings.maxCharacters(), saver), pictures);
  }

  /** Chat memory keeps these, so each must be one that any provider takes. It notes the others. */
  private static List<Picture> pictures(List<OutputImage> images, List<Note> notes) {
    List<Picture> pictures = new ArrayList<>();
    for (int i = 0; i < Math.min(MAX_IMAGES, images.size()); i++) {
      Note unreadable = NoteKind.IMAGE_UNREADABLE.with(i + 1);
      Pictures.fit(images.get(i).bytes(), Pictures.MAX_SIDE)
          .ifPresentOrElse(pictures::add, () -> notes.add(unreadable));
    }
    if (images.size() > MAX_IMAGES) {
      notes.add(NoteKind.IMAGES_OVER_LIMIT.with(MAX_IMAGES, images.size()));
    }
    return pictures;
  }

  /** The model gets no details of the host, which an exception's message may hold. */
  private String explain(SandboxException failure) {
    return switch (failure.reason()) {
      case TOO_LARGE -> String.valueOf(failure.getMessage());
      case NO_CAPACITY, BUSY -> NoteKind.SERVICE_BUSY.with().text();
      case LOST ->
          NoteKind.SERVICE_LOST
              .with(settings.resetTool() ? NoteKind.OR_RESET.with() : Note.NONE)
              .text();
      case CLOSED, CANCELLED -> NoteKind.SERVICE_CLOSED.with().text();
      default -> NoteKind.SERVICE_UNAVAILABLE.with().text();
    };
  }
}
