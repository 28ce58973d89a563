package dev.langchain4j.sandbox.internal.approval;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.internal.coordination.DeletionFence;
import dev.langchain4j.sandbox.internal.registry.Registry;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/** The asking side: files a request for a call, and waits a while for its answer. */
record Requester(Registry registry, RequestTable requests, ApprovalService.Settings settings) {
  private static final int MAX_PENDING = 16;

  Answer ask(Waiter waiter) {
    ApprovalRepository stored =
        waiter.action() instanceof Action.RunCell
            ? requests.durableFor(waiter.sandbox().key()).orElse(null)
            : null;
    if (stored == null) {
      return fileAndWait(
          requests.blocking(),
          waiter,
          Objects.requireNonNullElse(settings.waitFor(), Duration.ofMinutes(5)));
    }
    List<StoredRequest> open =
        requests.untold(stored, waiter.sandbox().key(), waiter.call().conversation());
    for (StoredRequest earlier : open) {
      // A model that repeats itself must not get the code approved, and run, twice.
      if (earlier.language() == waiter.call().language()
          && earlier.code().equals(waiter.call().code())) {
        return conclude(stored, earlier);
      }
    }
    return open.size() >= MAX_PENDING
        ? waiter.action().refused(NoteKind.TOO_MANY_REQUESTS.with(MAX_PENDING))
        : fileAndWait(
            stored, waiter, Objects.requireNonNullElse(settings.waitFor(), Duration.ofSeconds(10)));
  }

  private Answer fileAndWait(ApprovalRepository repository, Waiter waiter, Duration wait) {
    boolean blocks = requests.isBlocking(repository);
    String id = ApprovalRepository.newId(waiter.sandbox().key());
    requests.addWaiter(id, waiter);
    try {
      requests.removeOldNowAndThen();
      DeletionFence fence = waiter.sandbox().fence();
      waiter.sandbox().tryToIndex(waiter.call().metadata(), fence);
      RequestTable.record(waiter.sandbox(), waiter.action().subject(), "asked");
      Duration lifetime = blocks ? wait : settings.expiry();
      fence.write(
          () -> repository.add(id, waiter.call(), waiter.sandbox().key(), lifetime),
          () -> repository.remove(id));
      fence.check();
      if (blocks) {
        registry.watch(
            waiter, deleted -> requests.withdraw(id, deleted), () -> requests.expire(id));
      }
      repository
          .find(id)
          .ifPresent(
              request ->
                  Threads.guarded(
                      "The approval listener", () -> settings.onRequest().accept(request)));
      Optional<Answer> answer = await(repository, id, waiter, wait);
      if (answer.isPresent()) {
        // The code may have run, so a store that fails now must not hide its result.
        Threads.guarded(
            "Marking a request as told", () -> repository.find(id).ifPresent(repository::markTold));
        return answer.get();
      }
      return repository
          .find(id)
          .map(request -> conclude(repository, request))
          .orElse(waiter.action().refused(NoteKind.DENIED.with(RequestTable.DELETED)));
    } finally {
      if (blocks) {
        registry.forget(waiter);
        repository.remove(id);
      }
      requests.removeWaiter(id);
    }
  }

  private Optional<Answer> await(
      ApprovalRepository repository, String id, Waiter waiter, Duration wait) {
    try {
      try {
        return waiter.answer().get(wait.toNanos(), NANOSECONDS);
      } catch (TimeoutException undecided) {
        requests.expire(id);
        // Someone may have decided just in time. An approved cell's wait is bounded as any cell's
        // is.
        boolean decidedHere =
            requests.isBlocking(repository) || repository.isRunning(id) || waiter.answer().isDone();
        return decidedHere ? waiter.answer().get() : Optional.empty();
      }
    } catch (InterruptedException e) {
      throw Failures.cancelled(e);
    } catch (ExecutionException e) {
      throw new AssertionError(e);
    }
  }

  private static Answer conclude(ApprovalRepository repository, StoredRequest request) {
    if (request.isOpen()) {
      return new Answer(null, NoteKind.AWAITS_APPROVAL.with(), null, request);
    }
    repository.markTold(request);
    return request
        .execution()
        .map(Answer::of)
        .orElseGet(() -> Answer.saying(NoteKind.REQUEST_ENDED.with(request.fate())));
  }
}
