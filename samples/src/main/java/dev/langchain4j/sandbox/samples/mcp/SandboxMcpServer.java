package dev.langchain4j.sandbox.samples.mcp;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.SandboxRegistry;
import io.modelcontextprotocol.server.McpServer;
import io.modelcontextprotocol.server.McpSyncServer;
import io.modelcontextprotocol.server.transport.DefaultServerTransportSecurityValidator;
import io.modelcontextprotocol.server.transport.HttpServletStreamableServerTransportProvider;
import io.modelcontextprotocol.spec.HttpHeaders;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;

/**
 * Serves the code interpreter over MCP's streamable HTTP, with one sandbox for each session.
 *
 * <p>It has no sign-in, and so listens on the loopback only. The SDK issues each session's random
 * id and refuses any other, so that id can name the session's sandbox.
 */
public final class SandboxMcpServer implements AutoCloseable {
  private static final String ENDPOINT = "/mcp";

  /** For clients that vanish without ending their sessions. A sandbox idles out after as long. */
  private static final Duration SESSION_SWEEP_INTERVAL = Duration.ofMinutes(30);

  private final McpSyncServer mcp;
  private final LoopbackTomcat tomcat;

  /** Port 0 is any that is free. The caller still owns the registry. */
  public SandboxMcpServer(SandboxRegistry sandboxes, int port) throws IOException {
    CodeInterpreter interpreter =
        CodeInterpreter.builder().registry(sandboxes).sendImages(true).build();
    HttpServletStreamableServerTransportProvider transport =
        HttpServletStreamableServerTransportProvider.builder()
            .mcpEndpoint(ENDPOINT)
            .sessionSweepInterval(SESSION_SWEEP_INTERVAL)
            // Without this, a web page in the user's browser could run code here.
            .httpHeaderValidator(
                DefaultServerTransportSecurityValidator.builder()
                    .allowedHost("127.0.0.1:*")
                    .allowedHost("localhost:*")
                    .build())
            .build();
    mcp =
        McpServer.sync(transport)
            .serverInfo("langchain4j-sandbox", "1")
            .instructions(CodeInterpreter.SYSTEM_PROMPT)
            .tools(McpTools.of(interpreter))
            .build();
    try {
      tomcat = new LoopbackTomcat(port, ENDPOINT, new SessionEnd(transport, sandboxes));
    } catch (IOException e) {
      mcp.close();
      throw e;
    }
  }

  public URI address() {
    return tomcat.address().resolve(ENDPOINT);
  }

  @Override
  public void close() throws IOException {
    try (tomcat) {
      mcp.closeGracefully();
    }
  }

  /**
   * Deletes a session's sandbox when its client ends the session. The SDK has no event for that.
   */
  @SuppressWarnings("serial") // It is never serialised.
  private static final class SessionEnd extends HttpServlet {
    private final HttpServlet transport;
    private final SandboxRegistry sandboxes;

    SessionEnd(HttpServlet transport, SandboxRegistry sandboxes) {
      this.transport = transport;
      this.sandboxes = sandboxes;
    }

    @Override
    protected void service(HttpServletRequest request, HttpServletResponse response)
        throws ServletException, IOException {
      transport.service(request, response);
      if (request.getMethod().equals("DELETE")
          && response.getStatus() == HttpServletResponse.SC_OK) {
        sandboxes.delete(ChatMemoryId.of(request.getHeader(HttpHeaders.MCP_SESSION_ID)));
      }
    }
  }
}
