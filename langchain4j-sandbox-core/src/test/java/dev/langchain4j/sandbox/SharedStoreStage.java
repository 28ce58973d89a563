package dev.langchain4j.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.sandbox.internal.registry.KeyFactory;
import dev.langchain4j.sandbox.internal.slot.SandboxKey;
import dev.langchain4j.sandbox.store.RecordStore;
import dev.langchain4j.sandbox.store.SandboxStore;
import dev.langchain4j.sandbox.stored.FaultyStore;
import java.io.IOException;
import java.util.List;
import java.util.function.UnaryOperator;

/** A {@link Stage} whose registries share a store, as the instances of one application do. */
abstract class SharedStoreStage extends Stage {
  final SandboxStore shared = FaultyStore.inMemory();

  /** The first instance's view of it. */
  final FaultyStore store = new FaultyStore(shared);

  SandboxRegistry first() {
    return first(builder -> builder);
  }

  SandboxRegistry first(UnaryOperator<SandboxRegistry.Builder> settings) {
    return open(builder -> settings.apply(builder.application("shop").store(store)));
  }

  SandboxRegistry another() {
    return another(builder -> builder);
  }

  SandboxRegistry another(UnaryOperator<SandboxRegistry.Builder> settings) {
    return open(builder -> settings.apply(builder.application("shop").store(shared)));
  }

  /** Every record of the store, and the journals that the first instance wrote, as text. */
  String everythingStored() throws IOException {
    StringBuilder all = new StringBuilder();
    for (RecordStore records : List.of(shared.checkpoints(), shared.approvals())) {
      for (String group : records.groups()) {
        for (String name : records.names(group)) {
          records.read(group, name).ifPresent(bytes -> all.append(new String(bytes, UTF_8)));
        }
      }
    }
    for (String journal : store.journalNames) {
      shared.journals().read(journal, bytes -> all.append(new String(bytes, UTF_8)));
    }
    return all.toString();
  }

  long checkpointsOfA() throws IOException {
    String digest =
        new KeyFactory("shop", List.of()).of(SandboxKey.Scope.CONVERSATION, "a", "").digest();
    return shared.checkpoints().names(digest).stream().filter(n -> n.startsWith("head-")).count();
  }
}
