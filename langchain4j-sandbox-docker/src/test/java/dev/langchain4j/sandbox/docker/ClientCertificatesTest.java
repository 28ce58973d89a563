package dev.langchain4j.sandbox.docker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.StringWriter;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.util.concurrent.FutureTask;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcePEMEncryptorBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** BouncyCastle writes the keys, and reads them for the server, which demands a certificate. */
@Timeout(60)
class ClientCertificatesTest {
  /** What {@code openssl ecparam -genkey} writes before the key. */
  private static final String CURVE =
      "-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n";

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({
    "RSA, 2048, PRIVATE KEY",
    "RSA, 2048, RSA PRIVATE KEY",
    "EC, 256, PRIVATE KEY",
    "EC, 256, EC PRIVATE KEY",
    "EC, 384, EC PRIVATE KEY",
    "EC, 521, EC PRIVATE KEY"
  })
  void should_log_in_with_a_key_in_any_usual_form(String algorithm, int bits, String label)
      throws Exception {
    KeyPair keys = generate(algorithm, bits);
    try (ServerSocket server = TestCertificates.listen(folder, keys)) {
      Path key = folder.resolve("key.pem");
      String pem = label.equals("PRIVATE KEY") ? Files.readString(key) : traditional(keys);
      String certificate = Files.readString(folder.resolve("cert.pem"));
      Files.writeString(key, "A comment\n" + CURVE + certificate + pem.replace("\n", "\r\n"));
      Files.writeString(folder.resolve("cert.pem"), pem + certificate);
      FutureTask<Integer> received = new FutureTask<>(() -> readOneByte(server));
      Threads.start("server", received);

      try (Socket client =
          ClientCertificates.read(folder)
              .getSocketFactory()
              .createSocket(server.getInetAddress(), server.getLocalPort())) {
        client.getOutputStream().write(42);

        assertThat(pem).startsWith("-----BEGIN " + label + "-----");
        assertThat(received.get()).isEqualTo(42);
      }
    }
  }

  @Test
  void should_say_that_a_key_must_not_be_encrypted() throws Exception {
    KeyPair keys = generate("EC", 256);
    TestCertificates.write(folder, keys);
    try (JcaPEMWriter pem = new JcaPEMWriter(Files.newBufferedWriter(folder.resolve("key.pem")))) {
      pem.writeObject(
          keys.getPrivate(),
          new JcePEMEncryptorBuilder("AES-128-CBC")
              .setProvider(new BouncyCastleProvider())
              .build("secret".toCharArray()));
    }

    assertThatThrownBy(() -> ClientCertificates.read(folder))
        .hasMessageContaining("key.pem holds no unencrypted private key");
  }

  @Test
  void should_refuse_a_key_of_another_kind_than_the_certificates() throws Exception {
    TestCertificates.write(folder, generate("EC", 256));
    Files.writeString(folder.resolve("key.pem"), traditional(generate("RSA", 1024)));

    assertThatThrownBy(() -> ClientCertificates.read(folder))
        .hasMessageContaining("not cert.pem's key");
  }

  private static KeyPair generate(String algorithm, int bits) throws Exception {
    KeyPairGenerator generator = KeyPairGenerator.getInstance(algorithm);
    generator.initialize(bits);
    return generator.generateKeyPair();
  }

  /** PKCS#1 for RSA, and SEC 1 for EC. */
  private static String traditional(KeyPair keys) throws IOException {
    StringWriter text = new StringWriter();
    try (JcaPEMWriter pem = new JcaPEMWriter(text)) {
      pem.writeObject(keys.getPrivate());
    }
    return text.toString();
  }

  private static int readOneByte(ServerSocket server) throws IOException {
    try (Socket client = server.accept()) {
      return client.getInputStream().read();
    }
  }
}
