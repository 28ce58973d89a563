package dev.langchain4j.sandbox.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.NetworkPolicy;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.contract.ContractFixture;
import dev.langchain4j.sandbox.contract.LocalServer;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** What the socket filter and the exec stream change about the JVM's services. */
class ServicesIT extends ContractFixture {
  /** The application's tools. */
  public static final class Oracle {
    @Tool
    public int answer() {
      return 21;
    }
  }

  @Override
  protected SandboxRuntime runtime() {
    return TestCluster.runtime().build();
  }

  @Test
  void should_call_java_tools_behind_the_socket_filter() {
    CodeInterpreter withTools =
        CodeInterpreter.builder().registry(sandboxes).javaTools(new Oracle()).build();

    assertThat(withTools.runPython("2 * tools.answer()", contextOf(conversation.value())).text())
        .isEqualTo("42");
  }

  @Test
  void should_reach_an_allowed_host_only_where_the_policy_is_enforced() throws IOException {
    String fetch = "import urllib.request\nlen(urllib.request.urlopen('%s').read())";
    try (LocalServer server = LocalServer.http();
        SandboxRegistry enforced =
            registry().runtime(TestCluster.runtime().networkPolicyEnforced(true).build()).build()) {
      server.serve("/", new byte[3_000_000]);
      SandboxSpec spec = SandboxSpec.builder().network(NetworkPolicy.allow(server.host())).build();

      assertThat(enforced.open(spec).run(fetch.formatted(server.url("/"))).text())
          .isEqualTo("3000000");
      failure(Reason.UNSUPPORTED, () -> sandboxes.open(spec));
    }
  }
}
