package dev.langchain4j.sandbox.agentcore;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;

/** Something that the test server does wrong, to the next few requests that match. */
final class Fault {
  enum Kind {
    /** An HTTP error, and nothing runs. */
    REFUSE,
    /** An HTTP error, after it has run. */
    FAIL_AFTERWARDS,
    /** An exception in the event stream, after it has run. */
    STREAM_EXCEPTION,
    /** An error as an ordinary event, after it has run. */
    STREAM_EVENT,
    /** The connection closes with no answer, after it has run. */
    CUT
  }

  final Kind kind;
  final ApiError error;

  private final Predicate<String> request;
  private final AtomicInteger left;

  /** The predicate sees the request's path, a space, and its body. */
  Fault(Kind kind, String errorType, int times, Predicate<String> request) {
    this.kind = kind;
    this.error = new ApiError(errorType, "Account 111122223333 met a fault");
    this.left = new AtomicInteger(times);
    this.request = request;
  }

  boolean strikes(String candidate) {
    return request.test(candidate) && left.getAndUpdate(times -> Math.max(0, times - 1)) > 0;
  }

  boolean isSpent() {
    return left.get() == 0;
  }
}
