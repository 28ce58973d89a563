package dev.langchain4j.sandbox.internal.lifecycle;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What happened to a sandbox between cells, kept until someone has been told. All of it bounded.
 */
final class Mailbox {
  private static final int MAX_NOTES = 5;
  private static final int MAX_UPLOADS = 20;

  private @Nullable String loss;
  private @Nullable String lostIncarnation;
  private final Deque<String> notes = new ArrayDeque<>();
  private final Deque<String> forModel = new ArrayDeque<>();
  private final Map<String, Long> uploads = new LinkedHashMap<>();
  private int unlistedUploads;

  /** Uploads by path with their sizes, and how many more there were. */
  record Uploads(Map<String, Long> sizes, int unlisted) {}

  /** The sandbox ended. Of several losses in a row, the first is the one that took known state. */
  synchronized void lost(String note, String incarnation) {
    if (loss == null) {
      loss = note;
      lostIncarnation = incarnation;
    }
    notes.clear();
    forModel.clear();
    takeUploads();
  }

  /** A sandbox that this instance had only let go of is back, with nothing lost. */
  synchronized void regained(String incarnation) {
    if (incarnation.equals(lostIncarnation)) {
      loss = null;
    }
    lostIncarnation = null;
  }

  /** Keeps a note on lost or restored state for the next execution. */
  synchronized void note(String note) {
    if (notes.size() == MAX_NOTES) {
      notes.removeFirst();
    }
    notes.add(note);
  }

  synchronized boolean hasLoss() {
    return loss != null;
  }

  /** The loss that the next execution must report. */
  synchronized List<String> takeLoss() {
    List<String> taken = Stream.concat(Stream.ofNullable(loss), notes.stream()).toList();
    notes.clear();
    loss = null;
    return taken;
  }

  /** Keeps a note of an execution that the application ran, which the model did not see. */
  synchronized void tellModel(String note) {
    if (forModel.size() == MAX_NOTES) {
      forModel.removeFirst();
    }
    forModel.add(note);
  }

  synchronized List<String> takeForModel() {
    List<String> taken = List.copyOf(forModel);
    forModel.clear();
    return taken;
  }

  synchronized void uploaded(String path, long size) {
    if (uploads.size() < MAX_UPLOADS || uploads.containsKey(path)) {
      uploads.put(path, size);
    } else {
      unlistedUploads++;
    }
  }

  synchronized void deleted(String path) {
    uploads.keySet().removeIf(upload -> (upload + "/").startsWith(path + "/"));
  }

  synchronized Uploads takeUploads() {
    Uploads taken = new Uploads(new LinkedHashMap<>(uploads), unlistedUploads);
    uploads.clear();
    unlistedUploads = 0;
    return taken;
  }

  synchronized void clear() {
    loss = null;
    notes.clear();
    forModel.clear();
    takeUploads();
  }

  synchronized boolean isEmpty() {
    return loss == null && notes.isEmpty() && forModel.isEmpty() && uploads.isEmpty();
  }
}
