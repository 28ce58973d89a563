package dev.langchain4j.sandbox.samples.web;

import dev.langchain4j.memory.ChatMemory;
import dev.langchain4j.memory.chat.MessageWindowChatMemory;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.Sandbox;
import dev.langchain4j.sandbox.SandboxRegistry;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One chat. Whoever knows its id owns it, so the id is random and only its browser is told. */
final class Conversation {
  final String id = UUID.randomUUID().toString();
  final ChatMemoryId memoryId = ChatMemoryId.of(id);
  final ChatMemory memory = MessageWindowChatMemory.builder().id(id).maxMessages(50).build();
  final Timeline timeline = new Timeline();
  final Sandbox sandbox;
  volatile Instant lastUsed = Instant.now();

  private @Nullable Turn turn;

  Conversation(SandboxRegistry sandboxes) {
    sandbox = sandboxes.get(memoryId);
  }

  /** Chat memory cannot take two turns at once. */
  synchronized Turn beginTurn(StreamingChatModel model, boolean needsApproval) {
    if (turn().isPresent()) {
      throw new HttpError(409, "An answer is under way. Wait for it, or stop it.");
    }
    turn = new Turn(timeline, sandbox, new StoppableModel(model), needsApproval);
    return turn;
  }

  /** The turn that is under way. */
  synchronized Optional<Turn> turn() {
    return Optional.ofNullable(turn).filter(current -> !current.isOver());
  }

  /** Finds past cells by id. The newest come from one reading of the journal. */
  Function<String, Optional<Execution>> cells() {
    Map<String, Execution> newest = new HashMap<>();
    sandbox.journal().executions().forEach(cell -> newest.put(cell.id(), cell));
    return cell ->
        Optional.ofNullable(newest.get(cell)).or(() -> sandbox.journal().execution(cell));
  }
}
