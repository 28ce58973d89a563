package dev.langchain4j.sandbox.benchmarks.soak;

/**
 * What the soak asks of an {@link Application}, as one line of JSON on its stdin.
 *
 * @param number pairs it with its {@link Reply}
 * @param path the file to upload; otherwise empty
 * @param text the cell's code or the file's content; otherwise empty
 */
record Request(long number, Action action, String conversation, String path, String text) {
  enum Action {
    /** Is answered once the registry is built. */
    PING,
    SWEEP,
    RUN,
    UPLOAD,
    DELETE,
    CLOSE,
    LIST_LEFTOVER_THREADS,
    LIST_LEFTOVER_DESCRIPTORS
  }
}
