package dev.langchain4j.sandbox.stored;

import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.ChatMemoryId;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;

/**
 * What one conversation's variables and files may hold. Every write has a value of its own, so an
 * answer shows which write it came from. Its users take turns.
 */
final class ConversationModel {
  static final String ABSENT = "-";
  static final List<String> VARIABLES = List.of("x", "y");
  static final List<String> FILES = List.of("f", "g", "h");

  final ChatMemoryId id;
  final ReentrantLock turn = new ReentrantLock();

  /** The instance that its calls go to, until the load balancer changes its mind. */
  volatile int instance;

  /** For each name, what it holds if nothing was lost. A failed call leaves more than one. */
  private final Map<String, Set<String>> expected = new HashMap<>();

  /** All that was written since the last erasure. Only an announced loss may bring these back. */
  private final Set<String> written = new HashSet<>();

  /** What cells wrote that were warned of trouble with the store. It may turn up later. */
  private final Set<String> unsure = new HashSet<>();

  private final Deque<String> history = new ConcurrentLinkedDeque<>();
  private boolean announced;
  private boolean announcementDue;

  ConversationModel(String id) {
    this.id = ChatMemoryId.of(id);
    erased();
  }

  static Stream<String> names() {
    return Stream.concat(VARIABLES.stream(), FILES.stream());
  }

  void log(String event) {
    history.add(System.currentTimeMillis() % 100_000 + " " + event);
    if (history.size() > 40) {
      history.poll();
    }
  }

  String history() {
    return id + "\n" + String.join("\n", history);
  }

  void erased() {
    names().forEach(name -> expected.put(name, new HashSet<>(Set.of(ABSENT))));
    written.clear();
    written.add(ABSENT);
    unsure.clear();
    announced = false;
    announcementDue = false;
  }

  void maybeErased() {
    names().forEach(name -> expected.get(name).add(ABSENT));
    announced |= announcementDue;
  }

  void maybeWritten(String name, String value) {
    expected.get(name).add(value);
    written.add(value);
  }

  void acknowledged(String name, String value) {
    expected.get(name).clear();
    maybeWritten(name, value);
  }

  void writtenUnderWarning(String value) {
    unsure.add(value);
    written.add(value);
  }

  void lossAnnounced() {
    announced = true;
  }

  void copy(ConversationModel source) {
    names().forEach(name -> expected.put(name, new HashSet<>(source.expected.get(name))));
    written.addAll(source.written);
    unsure.addAll(source.unsure);
    announced = source.announced;
  }

  /** A read has no way to announce a loss, so the next cell must. */
  void checkRead(String name, String value) {
    assertThat(written).as("Deleted or foreign data in %s", name).contains(value);
    announcementDue |= !expected.get(name).contains(value) && !unsure.contains(value);
  }

  /** Checks all that a cell saw. Returns whether anything was lost. */
  boolean checkCell(Map<String, String> seen) {
    names().forEach(name -> checkRead(name, seen.get(name)));
    boolean lost = announcementDue;
    assertThat(announced || !lost)
        .as("Stale or lost with no announcement: saw %s, expected %s", seen, expected)
        .isTrue();
    seen.forEach(this::acknowledged);
    announced = false;
    announcementDue = false;
    return lost;
  }
}
