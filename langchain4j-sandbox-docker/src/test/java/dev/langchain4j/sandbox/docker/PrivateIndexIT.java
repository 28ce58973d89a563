package dev.langchain4j.sandbox.docker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.BasicAuthenticator;
import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Builds against a package index that the test serves on loopback, behind a password. */
@Tag("alone")
class PrivateIndexIT {
  private static final String WHEEL = "inhouse-1.0-py3-none-any.whl";

  @Test
  void should_use_the_users_index_and_keep_its_password_out_of_the_image() throws IOException {
    TestEngine.needOnThisMachine();
    String password = TestEngine.uniqueName();
    HttpServer index = serve(password);
    Map<String, String> variables = new HashMap<>(System.getenv());
    variables.put(
        "PIP_INDEX_URL", "http://ci:" + password + "@127.0.0.1:" + index.getAddress().getPort());
    variables.put("PIP_EXTRA_INDEX_URL", variables.get("PIP_INDEX_URL"));
    variables.merge("no_proxy", "127.0.0.1", (others, own) -> others + "," + own);
    UserSettings usual = UserSettings.current();
    UserSettings userSettings = new UserSettings(variables, usual.home(), usual.usualEngines());
    SandboxImage image = SandboxImage.standard().pip("inhouse");
    String layers = "langchain4j-sandbox-" + TestEngine.uniqueName() + ":1";
    try {
      // With the usual layers in the cache, only the added package is asked of this index.
      Images images = new Images(TestEngine.engine(), usual);
      images.pullIfAbsent(SandboxImage.BASE);
      images.build(layers, SandboxImage.standard().files(), null);
      String output =
          TestEngine.shell(
              TestEngine.runtime().userSettings(userSettings).image(image),
              "python -c 'import inhouse'; env; pip config list");

      assertThat(output).contains("from the private index").doesNotContain(password);
      String encoded = new BuildSettings(userSettings, true).arguments().get("FTP_PROXY");
      assertThat(recordsOf(image.tag())).contains("inhouse").doesNotContain(password, encoded);
      TestEngine.removeImage(image.tag());
      TestEngine.removeImage(layers);
    } finally {
      index.stop(0);
    }
  }

  /** The image's history, and the configuration of each of its steps. */
  private static String recordsOf(String tag) {
    return TestEngine.call(
        client -> {
          StringBuilder records = new StringBuilder();
          for (var step : client.imageHistoryCmd(tag).exec()) {
            records.append(step.getCreatedBy());
            if (step.getId().startsWith("sha256:")) {
              records.append(client.inspectImageCmd(step.getId()).exec().getRawValues());
            }
          }
          return records.toString();
        });
  }

  private static HttpServer serve(String password) throws IOException {
    byte[] wheel = wheel();
    byte[] page = ("<a href='/" + WHEEL + "'>" + WHEEL + "</a>").getBytes(UTF_8);
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server
        .createContext(
            "/",
            exchange -> {
              byte[] body = exchange.getRequestURI().getPath().endsWith(WHEEL) ? wheel : page;
              exchange.getResponseHeaders().add("Content-Type", "text/html");
              exchange.sendResponseHeaders(200, body.length);
              exchange.getResponseBody().write(body);
              exchange.close();
            })
        .setAuthenticator(
            new BasicAuthenticator("index") {
              @Override
              public boolean checkCredentials(String user, String given) {
                return given.equals(password);
              }
            });
    server.start();
    return server;
  }

  private static byte[] wheel() throws IOException {
    Map<String, String> files =
        Map.of(
            "inhouse.py", "print('from the private index')\n",
            "inhouse-1.0.dist-info/METADATA",
                "Metadata-Version: 2.1\nName: inhouse\nVersion: 1.0\n",
            "inhouse-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
            "inhouse-1.0.dist-info/RECORD", "");
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
      for (Map.Entry<String, String> file : files.entrySet()) {
        zip.putNextEntry(new ZipEntry(file.getKey()));
        zip.write(file.getValue().getBytes(UTF_8));
      }
    }
    return bytes.toByteArray();
  }
}
