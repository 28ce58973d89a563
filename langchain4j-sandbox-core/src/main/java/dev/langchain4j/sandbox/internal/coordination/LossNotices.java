package dev.langchain4j.sandbox.internal.coordination;

import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.Sha256;
import java.io.IOException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Notes on a conversation's lost work. They stay in the store until a cell has reported them. */
public final class LossNotices {
  private static final String PREFIX = "notice-";

  private final RecordGroup records;

  LossNotices(RecordGroup records) {
    this.records = records;
  }

  /** Returns the record's name. The same text is kept once. */
  public String add(String text) throws IOException {
    String name = PREFIX + Sha256.of(text).substring(0, 20);
    records.create(name, Json.object().put("text", text));
    return name;
  }

  /** Each notice's text, by its record's name. */
  public Map<String, String> read() throws IOException {
    Map<String, String> texts = new LinkedHashMap<>();
    for (String name : records.recent().starting(PREFIX)) {
      records.read(name).ifPresent(notice -> texts.put(name, notice.path("text").asText()));
    }
    return texts;
  }

  /** The texts, by a listing that is made for this call. */
  public Collection<String> readAll() throws IOException {
    records.list();
    return read().values();
  }

  public void remove(Collection<String> names) throws IOException {
    records.delete(List.copyOf(names));
  }

  void clear() throws IOException {
    remove(records.list().starting(PREFIX));
  }
}
