package dev.langchain4j.sandbox.stored;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.store.SandboxStore;
import dev.langchain4j.sandbox.testing.FakeCell;
import dev.langchain4j.sandbox.testing.FakeRuntime;
import java.time.Duration;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One JVM of an application, as far as a registry and its view of the store can stand for one. */
final class Instance {
  final FaultyStore store;
  final FakeRuntime runtime = FakeRuntime.create().when("step ", Instance::step);
  final SandboxRegistry registry;
  final CodeInterpreter interpreter;

  Instance(SandboxStore shared) {
    store = new FaultyStore(shared);
    registry =
        SandboxRegistry.builder()
            .runtime(runtime)
            .application("model")
            .store(store)
            .specPerConversation(
                id -> SandboxSpec.builder().metadata("user", id.value().toString()).build())
            .maxSandboxes(20)
            .evictionProtection(Duration.ZERO)
            .checkpointDelay(Duration.ofMillis(100))
            .build();
    interpreter = CodeInterpreter.of(registry);
  }

  /** "step VARIABLE FILE VALUE" prints all the state, and then writes the value to both. */
  private static void step(FakeCell cell) {
    String[] words = cell.code().split(" ", -1);
    Stream<String> variables =
        ConversationModel.VARIABLES.stream()
            .map(name -> cell.variables().getOrDefault(name, ConversationModel.ABSENT));
    Stream<String> files =
        ConversationModel.FILES.stream()
            .map(name -> cell.file(name).map(bytes -> new String(bytes, UTF_8)))
            .map(content -> content.orElse(ConversationModel.ABSENT));
    cell.print(Stream.concat(variables, files).collect(Collectors.joining(" ")));
    cell.variables().put(words[1], words[3]);
    cell.writeFile(words[2], words[3].getBytes(UTF_8));
  }

  /** As kill -9: the store hears no more of it, and its sandboxes end. */
  void crash() {
    store.fault = FaultyStore.Fault.AWAY;
    runtime.loseAll();
    registry.close();
  }
}
