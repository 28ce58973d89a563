package dev.langchain4j.sandbox;

import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.PackageNames;
import java.net.URI;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** The longer checks of {@link SandboxSpec.Builder}. Each throws IllegalArgumentException. */
final class SpecChecks {
  private static final Pattern METADATA_KEY =
      Pattern.compile("[A-Za-z0-9]([A-Za-z0-9._-]{0,38}[A-Za-z0-9])?");

  private SpecChecks() {}

  static URI packageIndex(URI index) {
    if (!String.valueOf(Checks.notNull(index, "index").getScheme()).matches("https?")
        || index.getHost() == null
        || index.getRawQuery() != null
        || index.getRawFragment() != null) {
      // Not quoted, since it may hold a password.
      throw new IllegalArgumentException(
          "packageIndex must be an http or https URL with a host, and no query or fragment");
    }
    return index;
  }

  /** Returns the normalised names. */
  static Set<String> allowedPackages(String... names) {
    Checks.atLeast(Checks.notNull(names, "names").length, 1, "the number of allowedPackages");
    Set<String> normalized = new HashSet<>();
    for (String name : names) {
      normalized.add(
          PackageNames.normalize(Checks.notNull(name, "a package's name"))
              .orElseThrow(
                  () ->
                      new IllegalArgumentException(
                          "allowedPackages takes names with no version, unlike: " + name)));
    }
    return Set.copyOf(normalized);
  }

  /** Checks a label that is to be added to those {@code present}. */
  static void metadata(String key, String value, Map<String, String> present) {
    if (!METADATA_KEY.matcher(Checks.notNull(key, "key")).matches()) {
      throw new IllegalArgumentException(
          "A metadata key has 1 to 40 letters, digits and inner '.', '_' or '-', unlike: " + key);
    }
    Checks.between(
        Checks.notNull(value, "value").length(), 0, 128, "the length of metadata " + key);
    Checks.between(
        present.size() + (present.containsKey(key) ? 0 : 1), 1, 8, "the number of metadata keys");
  }
}
