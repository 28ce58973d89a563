package dev.langchain4j.sandbox;

import static dev.langchain4j.sandbox.contract.ContractFixture.contextOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.langchain4j.sandbox.approval.ApprovalRequest;
import dev.langchain4j.sandbox.approval.Decision;
import dev.langchain4j.sandbox.store.ApprovalStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One conversation's bad approval record is its own trouble. */
class BadApprovalRecordTest extends Stage {
  @TempDir Path folder;

  private SandboxRegistry registry;
  private CodeInterpreter interpreter;

  @BeforeEach
  void start() {
    registry = open();
    interpreter =
        CodeInterpreter.builder()
            .registry(registry)
            .approvalPolicy(call -> Decision.ask())
            .approvalStore(ApprovalStore.inFolder(folder))
            .approvalWait(Duration.ZERO)
            .build();
  }

  private String ask(String conversation, String code) {
    return interpreter
        .runPython(code, contextOf(conversation))
        .pendingApproval()
        .orElseThrow()
        .id();
  }

  private void damage(String id, String record, String pattern, String replacement)
      throws IOException {
    Path file = folder.resolve(id.replace('-', '/') + "." + record);
    String whole = Files.readString(file);
    assertThat(whole).containsPattern(pattern);
    Files.writeString(file, whole.replaceFirst(pattern, replacement));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          request | .{20}$              | ''
          request | .*                  | ''
          request | "version":1         | "version":99
          request | string              | custom:Gone
          request | "requestedAt":"2031 | "requestedAt":"x
          claim   | APPROVED            | MAYBE
          outcome | .{20}$              | ''
          outcome | "version":1         | "version":99
          """)
  void should_serve_and_delete_every_conversation(String record, String pattern, String replacement)
      throws IOException {
    String bad = ask("ann", "set 1");
    interpreter.approvals().approve(bad);
    damage(bad, record, pattern, replacement);

    String bobs = ask("bob", "set 2");
    String anns = ask("ann", "set 3");

    assertThatThrownBy(() -> interpreter.approvals().find(bad))
        .isInstanceOf(SandboxException.class);
    assertThat(interpreter.approvals().pending())
        .extracting(ApprovalRequest::id)
        .containsExactlyInAnyOrder(bobs, anns);
    assertThat(interpreter.approvals().approve(bobs).status()).isEqualTo(Execution.Status.OK);
    registry.delete(id("bob"));
    assertThat(interpreter.approvals().find(bobs)).isEmpty();
    assertThat(registry.find(id("bob"))).isEmpty();
    registry.delete(id("ann"));
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void should_pass_over_a_pending_request_of_an_undecodable_id_until_it_is_old()
      throws IOException {
    damage(ask("ann", "set 1"), "request", "string", "custom:Gone");
    String bobs = ask("bob", "set 2");

    assertThat(interpreter.approvals().pending(id("bob")))
        .extracting(ApprovalRequest::id)
        .containsExactly(bobs);

    registry.delete(id("bob"));
    advance(Duration.ofDays(9));
    assertThat(interpreter.approvals().pending()).isEmpty();
    await().untilAsserted(() -> assertThat(folder).isEmptyDirectory());
  }
}
