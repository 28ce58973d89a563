package dev.langchain4j.sandbox.kubernetes;

import java.security.SecureRandom;
import java.util.Comparator;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Picks a random user id for each pod. A pod has no limit on processes, but a user has.
 *
 * <p>OpenShift allows only a range of ids in each namespace, and names it when it refuses a pod.
 * Taking it from there needs no further permission, and changes nothing on other clusters.
 */
final class UserIds {
  private static final SecureRandom RANDOM = new SecureRandom();
  private static final Pattern ALLOWED =
      Pattern.compile(
          "runAsUser: Invalid value: \\d+: must be in the ranges: \\[([1-9]\\d{0,9}), (\\d{1,10})]");

  /** With fewer, the pods of one node would often share an id, and so its limit. */
  private static final long MIN_IDS = 1000;

  private record Range(long first, long last) {}

  private volatile Range range = new Range(1_100_000_000, 1_799_999_999);

  long next() {
    Range current = range;
    return RANDOM.nextLong(current.first, current.last + 1);
  }

  /** Returns whether the refusal names a usable range, from which ids are then drawn. */
  boolean adoptRangeIn(String refusal) {
    // Each constraint that was tried has its say. A lower range is for pods in a user namespace.
    Optional<Range> named =
        ALLOWED
            .matcher(refusal)
            .results()
            .map(ids -> new Range(Long.parseLong(ids.group(1)), Long.parseLong(ids.group(2))))
            .max(Comparator.comparingLong(Range::first))
            .filter(ids -> ids.last - ids.first + 1 >= MIN_IDS);
    named.ifPresent(ids -> range = ids);
    return named.isPresent();
  }
}
