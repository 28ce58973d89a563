package dev.langchain4j.sandbox.internal.registry;

import dev.langchain4j.sandbox.SandboxInfo;
import dev.langchain4j.sandbox.internal.slot.SandboxSnapshot;
import dev.langchain4j.sandbox.spi.EnvironmentInfo;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Says which sandboxes exist: this instance's, and those that the runtime lists of others'. */
record Inventory(
    RegistryConfig config,
    SandboxRuntime runtime,
    BooleanSupplier attachable,
    SlotTable slots,
    KernelProvider kernels) {

  /** Environments that this instance could attach to, and has not. */
  List<EnvironmentInfo> attachableElsewhere(Predicate<EnvironmentInfo> wanted) {
    return attachable.getAsBoolean()
        ? elsewhere(listOwn()).stream().filter(wanted).toList()
        : List.of();
  }

  List<EnvironmentInfo> attachableElsewhere(@Nullable String digest) {
    return digest != null && attachable.getAsBoolean()
        ? notAmong(listOwn(), runtime.find(config.applicationName(), digest).stream())
        : List.of();
  }

  List<SandboxInfo> list() {
    List<SandboxInfo> own = listOwn();
    Instant now = config.clock.instant();
    Stream<SandboxInfo> others =
        elsewhere(own).stream()
            .map(
                info ->
                    SandboxSnapshot.unowned(
                        info.incarnation(),
                        info.digest(),
                        info.metadata(),
                        SandboxInfo.State.ELSEWHERE,
                        info.startedAt(),
                        now));
    return Stream.concat(own.stream(), others)
        .sorted(Comparator.comparing(SandboxInfo::startedAt))
        .toList();
  }

  private List<SandboxInfo> listOwn() {
    return Stream.concat(
            slots.active().stream().flatMap(slot -> slot.info().stream()),
            kernels.pool().list().stream())
        .toList();
  }

  private List<EnvironmentInfo> elsewhere(List<SandboxInfo> own) {
    return notAmong(own, runtime.list(config.applicationName()).stream());
  }

  private List<EnvironmentInfo> notAmong(List<SandboxInfo> own, Stream<EnvironmentInfo> listed) {
    Set<String> ids = own.stream().map(SandboxInfo::id).collect(Collectors.toSet());
    return listed
        .filter(info -> !ids.contains(info.incarnation()))
        // This instance's others are starting or ending, unless it has only detached from them.
        .filter(
            info ->
                !info.instance().equals(kernels.instance())
                    || (attachable.getAsBoolean() && info.digest().isPresent()))
        .toList();
  }
}
