package dev.langchain4j.sandbox.samples.web;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.journal.MarkdownCell;
import dev.langchain4j.sandbox.samples.page.Display;
import dev.langchain4j.sandbox.samples.page.Markdown;
import dev.langchain4j.sandbox.samples.page.NotebookPage;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * A conversation as one file. An artifact's address holds the conversation's id, which is its key,
 * so none is exported: an answer's pictures are copied in, and its file links become text.
 */
final class Export implements Markdown.OwnFiles {
  private static final long MAX_PICTURE_BYTES = 32 << 20;

  private final Conversation conversation;
  private long room = MAX_PICTURE_BYTES;

  Export(Conversation conversation) {
    this.conversation = conversation;
  }

  String notebook() {
    List<MarkdownCell> said = new ArrayList<>();
    for (ObjectNode event : conversation.timeline.all()) {
      String text = event.path("text").asText();
      Instant at = Instant.parse(event.path("at").asText());
      switch (event.path("type").asText()) {
        case "user", "cut" -> said.add(MarkdownCell.of(at, Markdown.quote(text).source()));
        case "answer" -> said.add(MarkdownCell.of(at, Markdown.parse(text, this).source()));
        default -> {} // The journal has the cells, uploads and approvals.
      }
    }
    return conversation.sandbox.journal().toNotebook(said);
  }

  NotebookPage page() {
    List<ObjectNode> events = conversation.timeline.all();
    Function<String, Optional<Execution>> cells = conversation.cells();
    NotebookPage page = new NotebookPage("Conversation");
    for (ObjectNode event : events) {
      String text = event.path("text").asText();
      switch (event.path("type").asText()) {
        case "user" -> page.says("you", text);
        case "answer" -> page.answer(Markdown.parse(text, this));
        case "result" ->
            cells
                .apply(event.path("id").asText())
                .ifPresentOrElse(
                    page::cell, () -> page.note("The journal no longer holds this cell."));
        default -> page.note(text);
      }
    }
    return page;
  }

  /** A picture that is no longer kept, or that does not fit, leaves its label. */
  @Override
  public Optional<String> picture(String address) {
    return new ArtifactLinks(conversation)
        .idIn(address)
        .flatMap(conversation.sandbox.artifacts()::find)
        .filter(artifact -> ArtifactLinks.isPicture(artifact) && artifact.size() <= room)
        .map(
            artifact -> {
              room -= artifact.size();
              return Display.Picture.of(artifact.mediaType(), artifact.read()).address();
            });
  }
}
