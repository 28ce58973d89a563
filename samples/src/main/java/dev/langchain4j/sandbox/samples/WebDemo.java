package dev.langchain4j.sandbox.samples;

import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.samples.web.ChatServer;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.io.IOException;
import java.net.BindException;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;

/** Serves the web chatbot until the program is stopped. The chatbot is in the package web. */
final class WebDemo implements Demo {
  @Override
  public void configure(SandboxRegistry.Builder registry, Options options, Transcript transcript) {
    // With a store, a conversation's files and variables outlive its idle sandbox.
    registry
        .application("web-demo")
        .store(SandboxStore.inFolder(options.output().resolve("web-store")))
        .retention(Duration.ofDays(1))
        .warmPool(1);
  }

  @Override
  public void run(SandboxRegistry sandboxes, Options options, Transcript transcript)
      throws IOException {
    // The JDK's server would otherwise wait for ever on a request that is never finished.
    System.setProperty("sun.net.httpserver.maxReqTime", "120");
    try (ChatServer server =
        new ChatServer(sandboxes, Models.chooseStreaming(options, transcript), options.port())) {
      transcript.note("Open " + server.address() + " in a browser. Ctrl+C ends it.");
      new CountDownLatch(1).await();
    } catch (BindException e) {
      throw new IOException("Port " + options.port() + " is not free. Choose one with --port", e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
