package dev.langchain4j.sandbox.docker;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.contract.OtherJvm;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A proxy and an index on loopback, for an engine that builds on a bridge. */
class LoopbackBuildIT {
  /** Asks the proxy and the index for a page, at the addresses that apt and pip would get. */
  private static final String DOCKERFILE =
      """
      FROM debian:trixie-slim
      RUN set -e; eval "$(echo "${FTP_PROXY#pip:}" | base64 -d)"; \\
        for url in $http_proxy $PIP_INDEX_URL; do \\
          server=${url#http://}; server=${server%%/*}; \\
          exec 3<>/dev/tcp/${server%:*}/${server#*:}; \\
          printf 'GET /%s HTTP/1.0\\r\\n\\r\\n' "${url#http://}" >&3; read -r answer <&3; \\
        done
      """;

  @TempDir static Path folder;
  private static BridgedEngine engine;

  @BeforeAll
  static void start() throws Exception {
    engine = new BridgedEngine(folder);
  }

  @AfterAll
  static void stop() throws InterruptedException {
    if (engine != null) {
      engine.close();
    }
  }

  @Test
  void should_reach_them_from_an_engine_on_this_machine() throws Exception {
    assertThat(buildOnTheEnginesMachine("native"))
        .containsPattern("asked /127.0.0.1:\\d+\n")
        .containsPattern("asked /localhost:\\d+/simple\n");
  }

  /**
   * As Docker Desktop does, the machine answers to the alias and passes connections to loopback.
   */
  @Test
  void should_reach_them_through_the_alias_that_a_virtual_machine_has() throws Exception {
    engine.onItsMachine(
        "sh",
        "-ec",
        """
        echo 1 >/proc/sys/net/ipv4/conf/docker0/route_localnet
        iptables -t nat -A PREROUTING -i docker0 -p tcp -j DNAT --to-destination 127.0.0.1
        """);

    assertThat(buildOnTheEnginesMachine("alias"))
        .containsPattern("asked /host.docker.internal:\\d+\n")
        .containsPattern("asked /host.docker.internal:\\d+/simple\n");
  }

  @Test
  void should_fail_before_building_on_an_engine_that_has_another_loopback() throws Exception {
    Map<String, String> variables =
        Map.of("DOCKER_HOST", engine.address(), "https_proxy", "http://ann:hunter2@localhost:3128");
    String before = imagesAndContainers();

    SandboxException failure =
        TestEngine.startUpFailure(
            DockerRuntime.builder().userSettings(TestEngine.userSettings(folder, variables)));

    assertThat(failure.reason()).isEqualTo(Reason.BAD_IMAGE);
    assertThat(failure)
        .hasMessageContainingAll("https_proxy=localhost:3128", "remote", "proxies.default")
        .hasMessageNotContaining("hunter2");
    assertThat(imagesAndContainers()).isEqualTo(before);
  }

  private static String imagesAndContainers() throws Exception {
    return engine.onItsMachine("sh", "-ec", "docker images -aq; docker ps -aq");
  }

  private static String buildOnTheEnginesMachine(String kind) throws Exception {
    return engine.onItsMachine(
        OtherJvm.command(List.of(), Laptop.class, kind).toArray(String[]::new));
  }

  /** Serves on loopback, builds, and prints what it was asked. */
  static final class Laptop {
    private Laptop() {}

    public static void main(String[] arguments) throws Exception {
      boolean alias = arguments[0].equals("alias");
      if (alias) {
        DatagramSocket names = new DatagramSocket(53, InetAddress.getByName(BridgedEngine.GATEWAY));
        Threads.start("names", new FutureTask<>(() -> resolveAllToGateway(names)));
      }
      HttpServer server =
          HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
      server.createContext(
          "/",
          exchange -> {
            System.out.println("asked " + exchange.getRequestURI());
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
          });
      server.start();
      try {
        int port = server.getAddress().getPort();
        Map<String, String> variables = new HashMap<>();
        variables.put("DOCKER_HOST", System.getenv("DOCKER_HOST"));
        variables.put("PIP_CONFIG_FILE", "/dev/null");
        variables.put("http_proxy", "http://127.0.0.1:" + port);
        variables.put("PIP_INDEX_URL", "http://localhost:" + port + "/simple");
        UserSettings settings = TestEngine.userSettings(Path.of("."), variables);
        Duration timeout = Duration.ofSeconds(30);
        // Naming the bridge rules out the host's network, which a virtual machine does by itself.
        new Images(Engine.at(EngineSearch.find(settings, timeout), timeout), settings)
            .build(
                arguments[0] + ":1",
                // The engine would take the step from its cache if both builds had the same one.
                Map.of("Dockerfile", DOCKERFILE.replace("set -e", "set -e; : " + arguments[0])),
                alias ? "default" : null);
      } finally {
        server.stop(0);
      }
    }

    /** A DNS answer is its question with other flags and, for an IPv4 question, one record more. */
    private static boolean resolveAllToGateway(DatagramSocket socket) throws IOException {
      while (true) {
        DatagramPacket packet = new DatagramPacket(new byte[512], 512);
        socket.receive(packet);
        ByteBuffer answer = ByteBuffer.wrap(packet.getData()).position(packet.getLength());
        answer.putShort(2, (short) 0x8180);
        if (answer.getShort(packet.getLength() - 4) == 1) {
          answer.putShort(6, (short) 1);
          // The question's name, type A, class IN, no time to live, and four bytes of address.
          answer.putShort((short) 0xc00c).putInt(0x00010001).putInt(0).putShort((short) 4);
          answer.put(socket.getLocalAddress().getAddress());
        }
        packet.setLength(answer.position());
        socket.send(packet);
      }
    }
  }
}
