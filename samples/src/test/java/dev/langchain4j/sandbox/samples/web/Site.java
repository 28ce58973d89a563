package dev.langchain4j.sandbox.samples.web;

import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.store.SandboxStore;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** One server and one browser for all of a test class. Each test starts as a new visitor. */
abstract class Site {
  @TempDir static Path folder;
  static final PuppetModel model = new PuppetModel();
  static SandboxRegistry sandboxes;
  static ChatServer server;
  static Browser browser;

  /** For the sandboxes of conversations that start from now on. */
  static volatile Duration idleTimeout;

  @BeforeAll
  static void start() throws IOException {
    sandboxes =
        Machine.sandboxes(
            registry ->
                registry
                    .store(SandboxStore.inFolder(folder.resolve("store")))
                    .specPerConversation(
                        id -> SandboxSpec.builder().idleTimeout(idleTimeout).build()));
    server = new ChatServer(sandboxes, model, 0);
    browser = new Browser(folder, server.address());
  }

  @AfterAll
  static void stop() throws Exception {
    for (AutoCloseable started : new AutoCloseable[] {browser, server, sandboxes}) {
      if (started != null) {
        started.close();
      }
    }
  }

  @BeforeEach
  void visitAsSomeoneNew() {
    idleTimeout = Duration.ofMinutes(30);
    browser.resize(1200, 1000);
    browser.network(true, -1);
    browser.driver.get("about:blank");
    String origin = "http://" + server.address().getAuthority();
    browser.driver.executeCdpCommand(
        "Storage.clearDataForOrigin", Map.of("origin", origin, "storageTypes", "local_storage"));
    browser.driver.get(server.address().toString());
    browser.finds("#message", "it.placeholder !== ''");
  }

  static ChatMemoryId openConversation() {
    return ChatMemoryId.of(browser.evaluate("html", "localStorage.current"));
  }
}
