package dev.langchain4j.sandbox.spring;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;

/**
 * The meters.
 *
 * @param tag A metadata key, such as "tenant", that becomes a tag of the meters. Default: none.
 * @param maxTagValues How many values of that tag get series of their own.
 */
record MetricsProperties(@Nullable String tag, @DefaultValue("100") int maxTagValues) {
  MetricsProperties {
    if (maxTagValues < 1) {
      throw new InvalidConfigurationPropertyValueException(
          DeclaredProperties.PREFIX + ".metrics.max-tag-values", maxTagValues, "Give 1 or more");
    }
  }
}
