package dev.langchain4j.sandbox.internal.text;

import java.util.List;

/** Literal texts to look for in every cell's output. A regular expression takes far longer. */
final class Phrases {
  private final List<String> phrases;

  Phrases(String... phrases) {
    this.phrases = List.of(phrases);
  }

  /** Whether the text has any of them. */
  boolean occurIn(String text) {
    for (String phrase : phrases) {
      if (text.contains(phrase)) {
        return true;
      }
    }
    return false;
  }
}
