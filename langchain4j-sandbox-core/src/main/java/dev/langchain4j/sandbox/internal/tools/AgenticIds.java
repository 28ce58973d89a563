package dev.langchain4j.sandbox.internal.tools;

import dev.langchain4j.agentic.scope.AgenticScope;
import dev.langchain4j.invocation.InvocationContext;
import java.util.Optional;

/** Finds the workflow that a call belongs to. langchain4j-agentic need not be on the class path. */
final class AgenticIds {
  private static final boolean PRESENT = isLoadable();

  private AgenticIds() {}

  private static boolean isLoadable() {
    try {
      Class.forName(
          "dev.langchain4j.agentic.scope.AgenticScope", false, AgenticIds.class.getClassLoader());
      return true;
    } catch (ClassNotFoundException | LinkageError e) {
      return false;
    }
  }

  /** The root agent's memory id or, if it has none, the id of this run of the workflow. */
  static Optional<Object> of(InvocationContext context) {
    if (PRESENT && context.managedParameters() != null) {
      for (Object parameter : context.managedParameters().values()) {
        if (parameter instanceof AgenticScope scope) {
          return Optional.ofNullable(scope.memoryId());
        }
      }
    }
    return Optional.empty();
  }
}
