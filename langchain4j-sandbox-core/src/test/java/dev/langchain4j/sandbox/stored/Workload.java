package dev.langchain4j.sandbox.stored;

import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.internal.Threads;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/**
 * Two instances on one store, the conversations that they serve, and the faults that befall them.
 */
final class Workload {
  private static final int THREADS = 24;
  private static final int CONVERSATIONS = 40;

  final List<ConversationModel> conversations =
      IntStream.range(0, CONVERSATIONS).mapToObj(i -> new ConversationModel("c" + i)).toList();

  private final SandboxStore store;
  private final List<Instance> instances;
  private final List<Instance> all = new ArrayList<>();
  private final Map<String, LongAdder> counts = new ConcurrentSkipListMap<>();
  private final AtomicLong values = new AtomicLong();
  private final AtomicLong done = new AtomicLong();

  /** Odd while some instance's store has a fault. */
  private final AtomicLong faults = new AtomicLong();

  private final AtomicReference<Throwable> failure = new AtomicReference<>();

  private enum Event {
    RESTART,
    STORE_AWAY,
    SANDBOXES_KILLED,
    DISK_FULL,
    CRASH,
    ONE_CUT_OFF
  }

  Workload(SandboxStore store) {
    this.store = store;
    instances = new CopyOnWriteArrayList<>(List.of(start(), start()));
  }

  private Instance start() {
    Instance instance = new Instance(store);
    all.add(instance);
    return instance;
  }

  Instance instance(int index) {
    return instances.get(index);
  }

  List<Instance> instances() {
    return instances;
  }

  String newValue() {
    return Long.toString(values.incrementAndGet());
  }

  void count(String what) {
    counts.computeIfAbsent(what, absent -> new LongAdder()).increment();
  }

  /** Take it before an operation, and pass it to {@link #isStillCalm} afterwards. */
  long calm() {
    return faults.get();
  }

  boolean isStillCalm(long before) {
    return before % 2 == 0 && faults.get() == before;
  }

  /** Returns how often each thing happened. An event comes after every so many operations. */
  Map<String, LongAdder> run(long seed, long operations, int betweenEvents) throws Throwable {
    List<Thread> threads = new ArrayList<>();
    for (int i = 0; i < THREADS; i++) {
      Operations own = new Operations(this, new Random(seed * 1000 + i));
      threads.add(Threads.start("model-test", () -> work(own, operations)));
    }
    Random random = new Random(seed);
    try {
      for (int events = 1; (long) events * betweenEvents < operations; events++) {
        awaitProgress((long) events * betweenEvents);
        if (events % 20 == 0 && failure.get() == null) {
          System.out.println(done + " operations");
        }
        if (failure.get() == null) {
          cause(Event.values()[events % Event.values().length], random.nextInt(2));
        }
      }
      awaitProgress(operations);
      for (Thread thread : threads) {
        await().atMost(Duration.ofMinutes(2)).until(() -> !thread.isAlive());
      }
    } finally {
      done.set(operations);
      instances.forEach(instance -> instance.registry.close());
    }
    if (failure.get() != null) {
      throw failure.get();
    }
    await().until(() -> all.stream().allMatch(one -> one.runtime.liveSandboxes() == 0));
    return counts;
  }

  private void work(Operations own, long operations) {
    try {
      while (done.get() < operations && failure.get() == null) {
        if (own.next()) {
          done.incrementAndGet();
        }
      }
    } catch (Throwable e) {
      failure.compareAndSet(null, e);
    }
  }

  private void awaitProgress(long operations) {
    await()
        .pollInterval(Duration.ofMillis(2))
        .atMost(Duration.ofMinutes(2))
        .until(() -> done.get() >= operations || failure.get() != null);
  }

  private void cause(Event event, int index) {
    count(event.name());
    conversations.forEach(model -> model.log(event + " " + index));
    Instance victim = instances.get(index);
    switch (event) {
      case SANDBOXES_KILLED -> victim.runtime.loseAll();
      case RESTART -> replace(index, victim.registry::close);
      case CRASH -> during(() -> replace(index, victim::crash));
      case STORE_AWAY -> fail(instances, FaultyStore.Fault.AWAY);
      case DISK_FULL -> fail(instances, FaultyStore.Fault.FULL);
      case ONE_CUT_OFF -> fail(List.of(victim), FaultyStore.Fault.AWAY);
    }
    conversations.forEach(model -> model.log(event + " is over"));
  }

  /** The new instance serves while the old one still ends, as in a rolling deployment. */
  private void replace(int index, Runnable end) {
    all.removeIf(one -> !instances.contains(one) && one.runtime.liveSandboxes() == 0);
    instances.set(index, start());
    end.run();
  }

  private void fail(List<Instance> victims, FaultyStore.Fault fault) {
    during(
        () -> {
          long until = done.get() + 100;
          long deadline = System.nanoTime() + Duration.ofMillis(200).toNanos();
          victims.forEach(victim -> victim.store.fault = fault);
          while (done.get() < until && System.nanoTime() < deadline) {
            LockSupport.parkNanos(1_000_000);
          }
          victims.forEach(victim -> victim.store.fault = FaultyStore.Fault.NONE);
        });
  }

  private void during(Runnable fault) {
    faults.incrementAndGet();
    fault.run();
    faults.incrementAndGet();
  }
}
