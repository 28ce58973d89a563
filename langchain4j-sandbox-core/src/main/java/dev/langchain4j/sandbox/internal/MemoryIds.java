package dev.langchain4j.sandbox.internal;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Recognises the memory ids that a framework makes up for a call that has none. */
public final class MemoryIds {
  /** Quarkus's id for a request. Its identity hash repeats, within one JVM and in the next. */
  private static final Pattern QUARKUS_REQUEST =
      Pattern.compile("[\\w.$]++@\\p{XDigit}{1,8}#[^#.]++(\\.[^#.]++)++");

  private MemoryIds() {}

  /** Such an id names no conversation, since other users' calls can have it too. */
  public static boolean isMadeUp(@Nullable Object id) {
    return id == null
        || id.equals("default")
        || (id instanceof String text && QUARKUS_REQUEST.matcher(text).matches());
  }
}
