package dev.langchain4j.sandbox.samples.web;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A conversation's numbered events. A page asks for those after the last that it has, so following
 * a turn and reloading are the same request, and a slow browser never holds up a cell.
 */
final class Timeline {
  private static final int MAX_CHARACTERS = 1 << 20;
  private static final int MAX_LIVE_CHARACTERS = 256 << 10;

  private record Entry(int number, ObjectNode event, int size) {}

  /** The newest entries that fit in so many characters. */
  private static final class Window {
    final Deque<Entry> entries = new ArrayDeque<>();
    final int most;
    long size;
    @Nullable Entry lastDropped;

    Window(int most) {
      this.most = most;
    }

    void add(Entry entry) {
      entries.add(entry);
      size += entry.size;
      while (size > most) {
        lastDropped = entries.removeFirst();
        size -= lastDropped.size;
      }
    }

    void remove(Entry entry) {
      if (entries.removeLastOccurrence(entry)) {
        size -= entry.size;
      }
    }
  }

  private final Window history = new Window(MAX_CHARACTERS);
  private Window live = new Window(MAX_LIVE_CHARACTERS);

  /** The answer that the next piece of text continues. */
  private @Nullable Entry answer;

  private int last;

  static ObjectNode event(String type) {
    return JsonNodeFactory.instance
        .objectNode()
        .put("type", type)
        .put("at", Instant.now().toString());
  }

  /** Any event but an upload, which can come at any time, ends the answer before it. */
  synchronized void add(ObjectNode event) {
    if (!event.path("type").asText().equals("upload")) {
      answer = null;
    }
    history.add(numbered(event, event.toString().length()));
  }

  /** Markdown is read whole, so an answer is one event, which gets a new number as it grows. */
  synchronized void extendAnswer(String piece) {
    ObjectNode event = answer == null ? event("answer").put("id", last + 1) : answer.event;
    if (answer != null) {
      history.remove(answer);
    }
    String text = event.path("text").asText() + piece;
    answer = numbered(event.put("text", text), text.length());
    history.add(answer);
  }

  /** A running cell's output. The newest is kept, and it never displaces a message. */
  synchronized void addLive(ObjectNode event) {
    int size = event.toString().length();
    if (size <= MAX_LIVE_CHARACTERS) {
      live.add(numbered(event, size));
    }
  }

  synchronized void clearLive() {
    live = new Window(MAX_LIVE_CHARACTERS);
  }

  private synchronized Entry numbered(ObjectNode event, int size) {
    last++;
    notifyAll();
    return new Entry(last, event.put("number", last), size);
  }

  /** Copies of the events after this number. Empty if none came during the wait. */
  synchronized List<ObjectNode> after(int number, Duration wait) throws InterruptedException {
    long deadline = System.nanoTime() + wait.toNanos();
    while (last <= number && deadline - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
    return copiesAfter(number);
  }

  synchronized List<ObjectNode> all() {
    return copiesAfter(0);
  }

  private List<ObjectNode> copiesAfter(int number) {
    Stream<Entry> cut = Stream.ofNullable(history.lastDropped).map(Timeline::cutAt);
    return Stream.concat(cut, Stream.concat(history.entries.stream(), live.entries.stream()))
        .filter(entry -> entry.number > number)
        .sorted(Comparator.comparingInt(Entry::number))
        .map(entry -> entry.event.deepCopy())
        .toList();
  }

  private static Entry cutAt(Entry dropped) {
    ObjectNode cut =
        event("cut")
            .put("number", dropped.number)
            .put("at", dropped.event.path("at").asText())
            .put("text", "Earlier messages are no longer kept.");
    return new Entry(dropped.number, cut, 0);
  }
}
