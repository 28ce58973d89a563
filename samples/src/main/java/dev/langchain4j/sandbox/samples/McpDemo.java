package dev.langchain4j.sandbox.samples;

import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.samples.mcp.SandboxMcpServer;
import java.io.IOException;
import java.util.concurrent.CountDownLatch;

/** Serves the tools over MCP until the program is stopped. The server is in the package mcp. */
final class McpDemo implements Demo {
  @Override
  public void configure(SandboxRegistry.Builder registry, Options options, Transcript transcript) {
    // A transcript is for one thread, so it does not listen to the sessions' cells.
  }

  @Override
  public void run(SandboxRegistry sandboxes, Options options, Transcript transcript)
      throws IOException {
    try (SandboxMcpServer server = new SandboxMcpServer(sandboxes, options.port())) {
      transcript.note(
          "Connect an MCP client to " + server.address() + " (streamable HTTP). Ctrl+C ends it.");
      new CountDownLatch(1).await();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
