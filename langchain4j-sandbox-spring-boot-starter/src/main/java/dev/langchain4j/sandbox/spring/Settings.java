package dev.langchain4j.sandbox.spring;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;

/**
 * Passes one group's properties to a builder. One that is not set is left out, because a runtime
 * must refuse a chosen limit that it cannot enforce, but not a default one.
 */
final class Settings {
  private final String prefix;

  Settings(String group) {
    prefix = "langchain4j.sandbox." + (group.isEmpty() ? "" : group + ".");
  }

  /** If the builder refuses the value, the failure names the property. */
  <T> Settings set(String name, @Nullable T value, Consumer<T> setter) {
    if (value != null) {
      try {
        setter.accept(value);
      } catch (IllegalArgumentException | ArithmeticException e) {
        throw new InvalidConfigurationPropertyValueException(prefix + name, value, e.getMessage());
      }
    }
    return this;
  }
}
