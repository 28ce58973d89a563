package dev.langchain4j.sandbox.internal.artifacts;

/** How much one conversation may keep. Its oldest artifacts make room for new ones. */
record Quota(int count, long bytes) {
  boolean allows(int artifacts, long size) {
    return artifacts <= count && size <= bytes;
  }
}
