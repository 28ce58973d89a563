package dev.langchain4j.sandbox.internal.text;

import com.fasterxml.jackson.databind.JsonNode;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.Text;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Words the guest's summary of a file, for a model to read: one line of clauses, then lines that
 * quote the file. The summary is untrusted, and any of its fields may be absent. They are listed in
 * docs/protocol.md.
 */
public final class FileSummary {
  private static final int MAX_ITEMS = 50;
  private static final int NAME_CHARACTERS = 100;
  private static final int LINE_CHARACTERS = 200;
  private static final int EXCERPT_CHARACTERS = 500;
  private static final int LIST_CHARACTERS = 600;
  private static final int QUOTED_CHARACTERS = 2000;

  private final JsonNode facts;
  private final List<String> clauses = new ArrayList<>();
  private final List<String> lines = new ArrayList<>();

  private FileSummary(JsonNode facts) {
    this.facts = facts;
  }

  /** Absent if nothing can be said of the file. */
  public static Optional<String> of(String path, JsonNode facts) {
    FileSummary summary = new FileSummary(facts);
    summary.describe(path);
    return summary.clauses.isEmpty() ? Optional.empty() : Optional.of(summary.joined());
  }

  /** A summary without its quoted lines, and without the last clause, which introduces them. */
  static String withoutQuotes(String summary) {
    int end = summary.indexOf('\n');
    if (end < 0) {
      return summary;
    }
    int lastClause = summary.lastIndexOf(", ", end);
    return summary.substring(0, lastClause < 0 ? end : lastClause);
  }

  private void describe(String path) {
    Optional<byte[]> head = head();
    if (head.filter(bytes -> bytes.length == 0).isPresent()) {
      clauses.add(facts.has("format") ? "empty when unpacked" : "empty");
      return;
    }
    Optional<TextPreview> text = head.flatMap(TextPreview::of);
    Optional<FileFormat> promised = FileFormat.promisedBy(path);
    Optional<FileFormat> found =
        FileFormat.reportedAs(facts.path("format").asText())
            .or(() -> text.map(preview -> FileFormat.TEXT));
    if (found.isPresent()) {
      clauses.add(name(found.get(), promised.orElse(found.get())));
    } else if (head.isPresent() && promised.isPresent()) {
      clauses.add(
          promised.get() == FileFormat.TEXT
              ? "binary data, or text in an encoding that was not recognised"
              : "probably damaged or misnamed: it does not start as a "
                  + promised.get().label()
                  + " does");
    }
    problem().ifPresent(clauses::add);
    pdf();
    wordDocument();
    slides();
    workbook();
    archive();
    image();
    parquet();
    text.ifPresent(this::text);
  }

  private Optional<byte[]> head() {
    try {
      return Optional.ofNullable(facts.path("head").textValue()).map(Base64.getDecoder()::decode);
    } catch (IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  private String name(FileFormat found, FileFormat promised) {
    if (found.isContainerOf(promised) && !facts.has("entries")) {
      return promised.label();
    }
    return found.label() + (found == promised ? "" : " despite its name");
  }

  private Optional<String> problem() {
    return Optional.ofNullable(
        switch (facts.path("problem").asText()) {
          case "encrypted" -> "encrypted (ask the user for the password or an unprotected copy)";
          case "damaged" ->
              "probably damaged (reading it failed: " + cut(facts.path("error"), 150) + ")";
          case "huge" -> "huge (do not load or unpack all of it at once)";
          case "limit" ->
              "probably huge or damaged (reading it for this note passed a limit of time or memory)";
          case "busy" -> "not fully read for this note because the sandbox is too busy";
          case "memory" -> "not fully read for this note because the sandbox is short of memory";
          default -> null;
        });
  }

  private void pdf() {
    if (!facts.has("pages")) {
      return;
    }
    long pages = number("pages");
    long checked = number("checkedPages");
    List<String> scanned = items(facts.path("scannedPages"), page -> String.valueOf(page.asInt()));
    String sample = checked < pages ? " (judged by the first " + count(checked, "page") + ")" : "";
    clauses.add(count(pages, "page"));
    if (checked > 0 && scanned.size() == checked) {
      clauses.add("a scan that needs OCR" + sample);
    } else if (!scanned.isEmpty()) {
      clauses.add("partly a scan that needs OCR on page " + String.join(" and ", scanned) + sample);
    } else if (checked > 0 && !facts.has("text")) {
      clauses.add("without text" + sample);
    }
    excerpt("page " + number("textPage") + " begins:");
  }

  private void wordDocument() {
    if (number("tables") > 0) {
      clauses.add(count(number("tables"), "table"));
    }
    if (number("headingCount") > 0) {
      clauses.add(count(number("headingCount"), "heading") + ":");
      quote(items(facts.path("headings"), FileSummary::heading), number("headingCount"));
    } else if (facts.has("tables")) {
      if (facts.has("headingCount")) {
        clauses.add("no heading styles");
      }
      excerpt("it begins:");
    }
  }

  private static String heading(JsonNode heading) {
    int level = Math.max(1, Math.min(9, heading.path(0).asInt()));
    return "#".repeat(level) + " " + cut(heading.path(1), NAME_CHARACTERS);
  }

  private void slides() {
    if (!facts.has("slides")) {
      return;
    }
    List<String> titles = items(facts.path("titles"), title -> cut(title, NAME_CHARACTERS));
    clauses.add(count(number("slides"), "slide") + (titles.isEmpty() ? "" : ":"));
    quote(
        IntStream.range(0, titles.size())
            .mapToObj(
                i -> (i + 1) + ". " + (titles.get(i).isEmpty() ? "(no title)" : titles.get(i)))
            .toList(),
        number("slides"));
  }

  private void workbook() {
    if (!facts.has("sheets")) {
      return;
    }
    List<String> hidden = Json.strings(facts.path("hidden"), MAX_ITEMS);
    List<String> names = items(facts.path("sheets"), FileSummary::quoted);
    List<String> marked =
        IntStream.range(0, names.size())
            .mapToObj(i -> names.get(i) + (hidden.contains(String.valueOf(i)) ? " (hidden)" : ""))
            .toList();
    long total = Math.max(names.size(), number("sheetCount"));
    clauses.add(count(total, "sheet") + ": " + listed(marked, total, LIST_CHARACTERS));
    for (JsonNode preview : items(facts.path("previews"), Function.identity())) {
      List<String> rows =
          items(
              preview.path("rows"),
              row -> "row " + row.path(0).asLong() + ": " + cut(row.path(1), LINE_CHARACTERS));
      lines.add(
          "sheet "
              + quoted(preview.path("sheet"))
              + (preview.has("range") ? ", cells " + cut(preview.path("range"), 30) : "")
              + (rows.isEmpty() ? ": no values found" : ":"));
      lines.addAll(rows);
    }
    if (!lines.isEmpty()) {
      clauses.add("first rows only (read the file in code):");
    }
  }

  private void archive() {
    String atLeast = facts.path("partial").asBoolean() ? "at least " : "";
    if (facts.has("unpackedBytes")) {
      clauses.add(atLeast + Text.size(number("unpackedBytes")) + " unpacked");
    }
    if (facts.has("entries")) {
      List<String> entries =
          items(
              facts.path("entries"),
              entry ->
                  cut(entry.path(0), LINE_CHARACTERS) + ", " + Text.size(entry.path(1).asLong()));
      clauses.add(atLeast + count(number("entryCount"), "file") + (entries.isEmpty() ? "" : ":"));
      quote(entries, number("entryCount"));
    }
  }

  private void image() {
    if (facts.has("width")) {
      clauses.add(number("width") + " x " + number("height") + " pixels");
    }
    if (number("frames") > 1) {
      clauses.add(count(number("frames"), "frame"));
    }
  }

  private void parquet() {
    if (facts.has("columns")) {
      List<String> columns =
          items(
              facts.path("columns"),
              column -> quoted(column.path(0)) + " " + cut(column.path(1), NAME_CHARACTERS));
      clauses.add(count(number("rows"), "row"));
      long total = number("columnCount");
      clauses.add(count(total, "column") + ": " + listed(columns, total, LIST_CHARACTERS));
    }
  }

  private void text(TextPreview preview) {
    clauses.add(preview.encoding());
    clauses.add("first lines only (read the file in code):");
    preview.lines().forEach(line -> lines.add(cut(line, LINE_CHARACTERS)));
  }

  private void excerpt(String introduction) {
    String excerpt = cut(facts.path("text"), EXCERPT_CHARACTERS);
    if (!excerpt.isEmpty()) {
      clauses.add(introduction);
      lines.add(excerpt);
    }
  }

  private void quote(List<String> items, long total) {
    lines.addAll(items);
    if (!items.isEmpty() && total > items.size()) {
      lines.add("… and " + (total - items.size()) + " more");
    }
  }

  private String joined() {
    List<String> kept = fitting(lines, QUOTED_CHARACTERS);
    StringBuilder text = new StringBuilder(String.join(", ", clauses));
    kept.forEach(line -> text.append('\n').append(line));
    return kept.size() < lines.size() ? text + "\n… the rest is cut" : text.toString();
  }

  private long number(String field) {
    return facts.path(field).asLong();
  }

  static String listed(List<String> items, long total, int most) {
    List<String> kept = fitting(items, most);
    return String.join(", ", kept)
        + (total > kept.size() ? " and " + (total - kept.size()) + " more" : "");
  }

  /** The first items that fit into so many characters, with a separator after each. */
  private static List<String> fitting(List<String> items, int most) {
    int room = most;
    for (int i = 0; i < items.size(); i++) {
      room -= items.get(i).length() + 2;
      if (room < 0) {
        return items.subList(0, i);
      }
    }
    return items;
  }

  private static <T> List<T> items(JsonNode array, Function<JsonNode, T> wording) {
    return IntStream.range(0, Math.min(MAX_ITEMS, array.size()))
        .mapToObj(i -> wording.apply(array.path(i)))
        .toList();
  }

  private static String quoted(JsonNode name) {
    return '"' + cut(name, NAME_CHARACTERS) + '"';
  }

  private static String cut(JsonNode text, int most) {
    return cut(text.asText(), most);
  }

  /** One clean line. Its end is cut, not its middle, so that a row's first columns line up. */
  private static String cut(String text, int most) {
    return Text.line(text.length() > most ? Text.head(text, most - 1) + "…" : text, most);
  }

  static String count(long number, String noun) {
    return number + " " + noun + (number == 1 ? "" : "s");
  }
}
