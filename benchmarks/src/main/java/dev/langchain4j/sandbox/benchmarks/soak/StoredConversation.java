package dev.langchain4j.sandbox.benchmarks.soak;

import static dev.langchain4j.sandbox.benchmarks.soak.Findings.Kind.DELETED_DATA_THAT_RETURNED;
import static dev.langchain4j.sandbox.benchmarks.soak.Findings.Kind.LOSSES_WITH_NO_CRASH;
import static dev.langchain4j.sandbox.benchmarks.soak.Findings.Kind.UNANNOUNCED_LOSSES;
import static dev.langchain4j.sandbox.benchmarks.soak.Findings.Kind.WRONG_ANSWERS;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * A model of one conversation that has a store, which writes its steps and judges its answers.
 *
 * <p>Each step has a number, and leaves a mark: the conversation's secret and that number. A cell
 * leaves it in a variable and in a file, and an upload in a file of its own. Each cell first prints
 * all the marks that it finds. A mark that was acknowledged may be missing only after a crash, and
 * only if a note says so. A deletion retires the secret, which must never be seen again.
 *
 * <p>One thread at a time takes its steps, and another may report crashes.
 */
final class StoredConversation {
  private static final String CELL =
      """
      # step %2$s.
      import glob, os, pathlib
      file = pathlib.Path("mark")
      found = [globals().get("mark", "none"), file.read_text() if file.exists() else "none"]
      found += [pathlib.Path(name).read_text() or "empty" for name in glob.glob("upload-*.txt")]
      mark = "%1$s:%2$s"
      pathlib.Path("next").write_text(mark)
      os.replace("next", file)
      print(%2$s, *found)
      """;
  private static final Pattern MARK = Pattern.compile("(.*):(\\d{1,9})");

  /** Only its note tells a loss from an ordinary restore, which also sets {@code stateLost}. */
  private static final String LOSS_NOTE = "Work was lost.";

  /** Stands for a mark that is absent. Steps are numbered from 1. */
  private static final int NONE = 0;

  private final String id;
  private final Findings findings;
  private final Events events;
  private final Set<String> retiredSecrets = new HashSet<>();
  private String secret = UUID.randomUUID().toString();
  private int step;

  private int lastAnswered = NONE;
  private final Set<Integer> uploads = new HashSet<>();

  // Since the last answer: steps that may have taken effect, and what was said about losses.
  private final Set<Integer> cellsInDoubt = new HashSet<>();
  private final Set<Integer> unansweredCells = new HashSet<>();
  private final Set<Integer> uploadsInDoubt = new HashSet<>();
  private final List<String> announcements = new ArrayList<>();

  /** Whether each JVM that has served it was killed, from the last answered cell on. */
  private final List<BooleanSupplier> holders = new ArrayList<>();

  private boolean crashing;
  private boolean crashedSinceLastAnswered;
  private boolean crashedSinceLastSent;

  record Upload(String path, String content) {}

  StoredConversation(String id, Findings findings, Events events) {
    this.id = id;
    this.findings = findings;
    this.events = events;
  }

  String id() {
    return id;
  }

  synchronized String secret() {
    return secret;
  }

  synchronized Set<String> retiredSecrets() {
    return Set.copyOf(retiredSecrets);
  }

  /** Its container or its workers are about to be killed. */
  synchronized void crashBegins() {
    crashing = true;
    crashedSinceLastAnswered = true;
    crashedSinceLastSent = true;
  }

  synchronized void crashEnded() {
    crashing = false;
  }

  /** {@code killed} tells whether the JVM that gets the cell has been killed. */
  synchronized String nextCell(BooleanSupplier killed) {
    holders.add(killed);
    crashedSinceLastSent = crashing;
    return CELL.formatted(secret, ++step);
  }

  synchronized Upload nextUpload(BooleanSupplier killed) {
    holders.add(killed);
    return new Upload(pathOf(++step), secret + ":" + step);
  }

  private static String pathOf(int upload) {
    return "upload-" + upload + ".txt";
  }

  synchronized void uploadEnded(Reply reply) {
    (reply.succeeded() ? uploads : uploadsInDoubt).add(step);
  }

  synchronized void deleted() {
    retiredSecrets.add(secret);
    secret = UUID.randomUUID().toString();
    uploads.clear();
    holders.clear();
    crashedSinceLastAnswered = crashing;
    startFrom(NONE);
  }

  synchronized void cellEnded(Reply reply) {
    if (reply.stateLost()) {
      announcements.addAll(reply.notes());
    }
    if (!reply.succeeded()) {
      cellsInDoubt.add(step);
      if (reply.outcome().equals(Reply.UNANSWERED)) {
        unansweredCells.add(step);
      }
      return;
    }
    judge(List.of(reply.text().strip().split(" ", -1)));
    holders.subList(0, holders.size() - 1).clear();
    crashedSinceLastAnswered = crashedSinceLastSent;
    startFrom(step);
  }

  private void startFrom(int answered) {
    lastAnswered = answered;
    cellsInDoubt.clear();
    unansweredCells.clear();
    uploadsInDoubt.clear();
    announcements.clear();
  }

  private void judge(List<String> words) {
    String detail =
        "step %s of %s printed %s. The last answered cell was %s, the uploads were %s, and the notes said %s"
            .formatted(step, id, words, lastAnswered, new TreeSet<>(uploads), announcements)
            .replace(secret + ":", "");
    if (words.size() < 3 || !words.get(0).equals(String.valueOf(step))) {
      findings.add(WRONG_ANSWERS, detail);
      return;
    }
    List<Integer> marks = new ArrayList<>();
    for (String word : words.subList(1, words.size())) {
      Matcher mark = MARK.matcher(word);
      if (word.equals("none")) {
        marks.add(NONE);
      } else if (mark.matches() && mark.group(1).equals(secret)) {
        marks.add(Integer.parseInt(mark.group(2)));
      } else {
        boolean deleted = mark.matches() && retiredSecrets.contains(mark.group(1));
        findings.add(deleted ? DELETED_DATA_THAT_RETURNED : WRONG_ANSWERS, detail);
        return;
      }
    }
    List<Integer> ofCells = marks.subList(0, 2);
    List<Integer> ofUploads = marks.subList(2, marks.size());
    if (ofCells.stream().anyMatch(cell -> cell > lastAnswered && !cellsInDoubt.contains(cell))
        || ofUploads.stream()
            .anyMatch(up -> !uploads.contains(up) && !uploadsInDoubt.contains(up))) {
      findings.add(WRONG_ANSWERS, detail);
    } else {
      judgeLosses(ofCells.get(0), ofCells.get(1), ofUploads, detail);
    }
    uploads.clear();
    uploads.addAll(ofUploads);
  }

  private void judgeLosses(int variable, int file, List<Integer> foundUploads, String detail) {
    int oldest = Math.min(variable, file);
    boolean cellsLost = oldest < lastAnswered;
    List<Integer> lostUploads = uploads.stream().filter(up -> !foundUploads.contains(up)).toList();
    boolean crashed =
        crashedSinceLastAnswered || holders.stream().anyMatch(BooleanSupplier::getAsBoolean);
    if (!cellsLost && lostUploads.isEmpty()) {
      if (!crashed && cellsInDoubt.isEmpty() && uploadsInDoubt.isEmpty() && isNamed(LOSS_NOTE)) {
        findings.add(WRONG_ANSWERS, "nothing was lost: " + detail);
      }
      return;
    }
    if (!crashed) {
      findings.add(announcements.isEmpty() ? WRONG_ANSWERS : LOSSES_WITH_NO_CRASH, detail);
      return;
    }
    if (unansweredCells.contains(file)) {
      return; // That cell ran, so it was given the note, and its JVM ended before passing it on.
    }
    // A note that all variables or all files are gone need not name them.
    boolean cellsTold =
        oldest == NONE
            ? !announcements.isEmpty()
            : IntStream.rangeClosed(oldest + 1, step)
                .anyMatch(cell -> isNamed("step " + cell + "."));
    boolean uploadsTold =
        (file == NONE && foundUploads.isEmpty())
            ? !announcements.isEmpty()
            : lostUploads.stream().anyMatch(upload -> isNamed(pathOf(upload)));
    if (cellsLost) {
      count(cellsTold, Events.Kind.ANNOUNCED_LOSSES_OF_CELLS, "cells are missing: " + detail);
    }
    if (!lostUploads.isEmpty()) {
      count(uploadsTold, Events.Kind.ANNOUNCED_LOSSES_OF_UPLOADS, "uploads are missing: " + detail);
    }
  }

  private boolean isNamed(String name) {
    return announcements.stream().anyMatch(note -> note.contains(name));
  }

  private void count(boolean told, Events.Kind announced, String detail) {
    if (told) {
      events.add(announced);
    } else {
      findings.add(UNANNOUNCED_LOSSES, detail);
    }
  }
}
