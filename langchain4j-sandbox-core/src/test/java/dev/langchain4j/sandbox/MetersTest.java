package dev.langchain4j.sandbox;

import static dev.langchain4j.sandbox.contract.ContractFixture.inBackground;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.contract.WatchedStore;
import dev.langchain4j.sandbox.metrics.SandboxMetrics;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MetersTest extends Stage {
  private final MeterRegistry meters = new SimpleMeterRegistry();

  private double gauge(String name, String... tags) {
    return meters.get(name).tags(tags).gauge().value();
  }

  private double count(String name, String... tags) {
    return meters.get(name).tags(tags).functionCounter().count();
  }

  private static SandboxSpec tenant(String name) {
    return SandboxSpec.builder().metadata("tenant", name).build();
  }

  @Test
  void should_count_the_cpu_time_of_a_sandbox_once_however_often_it_is_let_go() {
    SandboxRegistry registry = open(builder -> builder);
    registry.open().run("get");
    SandboxInfo live = registry.list().get(0);
    SandboxMetrics metrics = SandboxMetrics.in(meters);

    for (int seconds : new int[] {2, 5, 4, 6}) {
      InvocationHandler withTotal =
          (proxy, method, arguments) ->
              method.getName().equals("usage")
                  ? Usage.of(Duration.ofSeconds(seconds), null)
                  : method.invoke(live, arguments);
      Class<?>[] types = {SandboxInfo.class};
      metrics.onEnd(
          (SandboxInfo) Proxy.newProxyInstance(getClass().getClassLoader(), types, withTotal),
          EndCause.CAPACITY);
    }

    assertThat(meters.get("sandbox.ends.cpu").counter().count()).isEqualTo(6);
  }

  @Test
  void should_tag_by_tenant_up_to_the_bound() {
    SandboxMetrics metrics = SandboxMetrics.in(meters, "tenant", 2);
    SandboxRegistry registry =
        open(builder -> builder.listener(metrics).maxSandboxes(6).maxWaiting(0));
    List.of("a", "b", "c", "d", "a").forEach(name -> registry.open(tenant(name)).run("get"));
    registry.open().run("get");
    assertThatThrownBy(() -> registry.open(tenant("b")).run("get"));

    assertThat(meters.get("sandbox.executions").timers())
        .map(timer -> timer.getId().getTag("tenant") + "=" + timer.count())
        .containsExactlyInAnyOrder("a=2", "b=1", "_other=2", "_none=1");
    assertThat(gauge("sandbox.live", "tenant", "_other")).isEqualTo(2);
    assertThat(meters.get("sandbox.start.failures").tags("tenant", "b").counter().count()).isOne();

    registry.close();

    assertThat(meters.get("sandbox.live").gauges()).hasSize(4).allMatch(live -> live.value() == 0);
    assertThat(meters.get("sandbox.ends").tags("tenant", "a").timer().count()).isEqualTo(2);
  }

  @Test
  void should_refuse_a_tag_that_the_meters_have() {
    assertThatIllegalArgumentException().isThrownBy(() -> SandboxMetrics.in(meters, "status", 9));
    assertThatIllegalArgumentException().isThrownBy(() -> SandboxMetrics.in(meters, "tenant", 0));
    assertThat(meters.getMeters()).isEmpty();
  }

  @Test
  void should_sum_the_warm_pools_of_all_registries() {
    SandboxMetrics metrics = SandboxMetrics.in(meters);
    SandboxRegistry first = open(builder -> builder.listener(metrics).warmPool(1));
    SandboxRegistry second = open(builder -> builder.listener(metrics).warmPool(2));
    await().until(() -> first.list().size() == 1 && gauge("sandbox.pool.ready") == 3);

    first.open().run("get");
    second.open(SandboxSpec.builder().timeout(Duration.ofSeconds(7)).build()).run("get");
    await().until(() -> first.list().size() == 2 && second.list().size() == 3);
    first.close();

    assertThat(count("sandbox.pool.requests", "result", "hit")).isOne();
    assertThat(count("sandbox.pool.requests", "result", "miss")).isOne();
    assertThat(gauge("sandbox.pool.ready")).isEqualTo(2);
  }

  @Test
  void should_count_the_calls_that_wait_for_a_turn_or_a_sandbox() {
    SandboxRegistry registry =
        open(builder -> builder.listener(SandboxMetrics.in(meters)).maxSandboxes(1));
    Sandbox first = registry.open();
    CompletableFuture<Execution> running = block(first);
    CompletableFuture<Execution> queued = inBackground(() -> first.run("get"));
    CompletableFuture<Execution> waiting = inBackground(() -> registry.open().run("get"));

    await()
        .until(() -> gauge("sandbox.queue.waiting") == 1 && gauge("sandbox.capacity.waiting") == 1);
    unblock.release();
    CompletableFuture.allOf(running, queued).join();
    first.close();
    waiting.join();

    assertThat(gauge("sandbox.queue.waiting") + gauge("sandbox.capacity.waiting")).isZero();
    assertThat(meters.get("sandbox.queue.calls").functionTimer().count()).isEqualTo(3);
    assertThat(meters.get("sandbox.queue.calls").functionTimer().totalTime(NANOSECONDS))
        .isPositive();
  }

  @Test
  void should_count_the_stores_calls_and_failures(@TempDir Path folder) {
    AtomicBoolean down = new AtomicBoolean();
    WatchedStore store =
        new WatchedStore(
            folder,
            (name, record) -> {
              if (down.get()) {
                throw new IOException("The database is away");
              }
            });
    SandboxRegistry registry =
        open(builder -> builder.listener(SandboxMetrics.in(meters)).application("a").store(store));

    registry.get(id("ann")).run("set 1");
    assertThat(meters.get("sandbox.store.calls").functionTimer().count()).isPositive();
    assertThat(count("sandbox.store.failures")).isZero();

    down.set(true);
    registry.get(id("bob")).run("set 2");
    down.set(false);
    assertThat(count("sandbox.store.failures")).isPositive();
  }
}
