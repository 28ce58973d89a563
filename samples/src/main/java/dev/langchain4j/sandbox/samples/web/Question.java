package dev.langchain4j.sandbox.samples.web;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.langchain4j.data.message.Content;
import dev.langchain4j.data.message.TextContent;
import dev.langchain4j.sandbox.Attachment;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;

/** A user's message, with the files that were pasted into it. */
record Question(String text, List<PastedFile> files) {
  /** Chat memory holds these bytes, so larger files are uploaded instead. */
  static final int MAX_ATTACHED_BYTES = 3 << 20;

  /** Room for the text, and for the files in Base64. */
  static final int MAX_JSON_BYTES = 5 << 20;

  private static final int MAX_CHARACTERS = 64 << 10;
  private static final int MAX_FILES = 20;
  private static final int MAX_NAME_CHARACTERS = 255;
  private static final ObjectMapper JSON = new ObjectMapper();

  record PastedFile(String name, Content content) {}

  /** Reads {@code {"text": ..., "files": [{"name": ..., "base64": ...}]}}. */
  static Question read(InputStream body) throws IOException {
    try {
      JsonNode json = JSON.readTree(body);
      String text = json.path("text").asText("");
      if (text.isBlank()) {
        throw new HttpError(400, "The message is empty.");
      }
      require(text.length() <= MAX_CHARACTERS, MAX_CHARACTERS + " characters");
      require(json.path("files").size() <= MAX_FILES, MAX_FILES + " files");
      List<PastedFile> files = new ArrayList<>();
      long attached = 0;
      for (JsonNode file : json.path("files")) {
        String name = file.path("name").asText();
        byte[] bytes = Base64.getDecoder().decode(file.path("base64").asText());
        attached += bytes.length;
        require(attached <= MAX_ATTACHED_BYTES, MAX_ATTACHED_BYTES + " bytes of files");
        require(
            name.length() <= MAX_NAME_CHARACTERS, MAX_NAME_CHARACTERS + " characters in a name");
        files.add(new PastedFile(name, Attachment.of(name, bytes)));
      }
      return new Question(text, files);
    } catch (JacksonException | IllegalArgumentException e) {
      throw new HttpError(400, "The message must be JSON, with its files in Base64.");
    }
  }

  private static void require(boolean withinLimit, String limit) {
    if (!withinLimit) {
      throw new HttpError(413, "A message may have at most " + limit + ".");
    }
  }

  List<Content> contents() {
    return Stream.concat(Stream.of(TextContent.from(text)), files.stream().map(PastedFile::content))
        .toList();
  }
}
