package dev.langchain4j.sandbox.agentcore;

import java.util.HashMap;
import java.util.Map;

/** An account's default quotas, from AWS's developer guide. */
final class Quotas {
  static final int SESSIONS = 1000;
  static final int PAYLOAD_BYTES = 100_000_000;

  private static final int CALLS_PER_SECOND = 30;

  private record Bucket(double tokens, long refilledAt) {}

  private final Map<String, Bucket> buckets = new HashMap<>();

  /** Each operation has a token bucket that holds one second's calls. */
  synchronized void takeCall(String operation) {
    long now = System.nanoTime();
    Bucket bucket = buckets.getOrDefault(operation, new Bucket(CALLS_PER_SECOND, now));
    double refill = (now - bucket.refilledAt) / 1e9 * CALLS_PER_SECOND;
    double tokens = Math.min(CALLS_PER_SECOND, bucket.tokens + refill);
    if (tokens < 1) {
      throw new ApiError("ThrottlingException", "Rate exceeded");
    }
    buckets.put(operation, new Bucket(tokens - 1, now));
  }
}
