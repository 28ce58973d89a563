package dev.langchain4j.sandbox.internal;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Argument checks whose messages name the argument. */
public final class Checks {
  /** Longer than any sensible wait, and short enough for arithmetic in nanoseconds. */
  private static final Duration LONGEST = Duration.ofDays(3650);

  private Checks() {}

  public static <T> T notNull(@Nullable T value, String name) {
    if (value == null) {
      throw new IllegalArgumentException(name + " must not be null");
    }
    return value;
  }

  public static String notBlank(@Nullable String value, String name) {
    if (value == null || value.isBlank()) {
      throw new IllegalArgumentException(name + " must not be null or blank");
    }
    return value;
  }

  public static long between(long value, long least, long most, String name) {
    if (value < least || value > most) {
      throw new IllegalArgumentException(
          name + " must be from " + least + " to " + most + ", but is " + value);
    }
    return value;
  }

  public static int atLeast(int value, int least, String name) {
    return (int) between(value, least, Integer.MAX_VALUE, name);
  }

  public static Duration positive(@Nullable Duration value, String name) {
    Duration duration = notNegative(value, name);
    if (duration.toMillis() == 0) {
      throw new IllegalArgumentException(name + " must be at least 1 ms, but is " + duration);
    }
    return duration;
  }

  public static Duration notNegative(@Nullable Duration value, String name) {
    Duration duration = notNull(value, name);
    if (duration.isNegative() || duration.compareTo(LONGEST) > 0) {
      throw new IllegalArgumentException(
          name + " must be from zero to 3650 days, but is " + duration);
    }
    return duration;
  }
}
