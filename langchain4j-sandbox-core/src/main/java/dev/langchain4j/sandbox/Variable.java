package dev.langchain4j.sandbox;

import java.util.List;

/** A variable of the Python kernel, as it was when listed. Immutable. */
public interface Variable {
  String name();

  /** Its type's name, such as {@code DataFrame}. */
  String type();

  /** An array's or a table's dimensions, or a collection's length. Empty for anything else. */
  List<Long> shape();
}
