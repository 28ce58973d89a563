package dev.langchain4j.sandbox.internal.coordination;

import java.io.IOException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A place in the queue for a conversation's lock. Its record's name says it all, and names sort in
 * the order of the queue.
 *
 * @param instance the registry that took it
 * @param holder stands for the sandbox. Instances that share a sandbox each have a ticket for it,
 *     and do not wait for each other
 */
record Ticket(long number, String instance, String holder) {
  static final String SAVED = "saved-";
  private static final Pattern NAME = Pattern.compile("lock-(\\d{18})-(\\w+)-(\\w+)");

  /** The queue, from its head. */
  static List<Ticket> in(List<String> names) {
    return names.stream()
        .map(NAME::matcher)
        .filter(Matcher::matches)
        .map(name -> new Ticket(Long.parseLong(name.group(1)), name.group(2), name.group(3)))
        .toList();
  }

  String name() {
    return "lock-" + id();
  }

  private String id() {
    String digits = Long.toString(number);
    return "0".repeat(18 - digits.length()) + digits + "-" + instance + "-" + holder;
  }

  /** The record that is there while the store has all of the holder's work. */
  String savedFlag() {
    return SAVED + id();
  }

  /** The record by which others ask the holder to save. The holder answers by deleting it. */
  String ping() {
    return "ping-" + id();
  }

  /** Begins the names of the records by which others ask to read the files. */
  String readPrefix() {
    return "read-" + id();
  }

  void removeFrom(RecordGroup records) throws IOException {
    records.delete(List.of(name(), savedFlag(), ping()));
  }
}
