package dev.langchain4j.sandbox.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.NetworkPolicy;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.contract.ContractFixture;
import dev.langchain4j.sandbox.spi.SandboxRuntime;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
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
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write("x".repeat(3_000_000).getBytes(UTF_8));
          }
        });
    server.start();
    String host = "127.0.0.1:" + server.getAddress().getPort();
    SandboxSpec spec = SandboxSpec.builder().network(NetworkPolicy.allow(host)).build();
    String fetch = "import urllib.request\nlen(urllib.request.urlopen('http://%s').read())";
    try (SandboxRegistry enforced =
        registry().runtime(TestCluster.runtime().networkPolicyEnforced(true).build()).build()) {
      assertThat(enforced.open(spec).run(fetch.formatted(host)).text()).isEqualTo("3000000");
      failure(Reason.UNSUPPORTED, () -> sandboxes.open(spec));
    } finally {
      server.stop(0);
    }
  }
}
