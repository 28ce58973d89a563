package dev.langchain4j.sandbox.internal.kernel;

/** What a call may do to a kernel's files and variables. */
public enum Access {
  READ,
  /** A write, a deletion or the setting of a variable. It is refused if it could be lost unsaid. */
  CHANGE,
  /** A cell changes them too, but its result can carry a warning instead. */
  CELL
}
