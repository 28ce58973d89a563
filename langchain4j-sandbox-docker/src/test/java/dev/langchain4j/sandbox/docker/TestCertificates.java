package dev.langchain4j.sandbox.docker;

import com.github.dockerjava.core.LocalDirectorySSLConfig;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import java.util.Map;
import javax.net.ssl.SSLServerSocket;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** One fresh self-signed certificate for 127.0.0.1, which both ends present and trust. */
final class TestCertificates {
  private TestCertificates() {}

  static void write(Path folder) throws Exception {
    write(folder, newKeys());
  }

  static void write(Path folder, KeyPair keys) throws Exception {
    String signature =
        keys.getPublic().getAlgorithm().equals("EC") ? "SHA256withECDSA" : "SHA256withRSA";
    X500Name name = new X500Name("CN=" + TestEngine.uniqueName());
    Instant now = Instant.now();
    byte[] certificate =
        new JcaX509v3CertificateBuilder(
                name,
                BigInteger.ONE,
                Date.from(now.minusSeconds(60)),
                Date.from(now.plusSeconds(86_400)),
                name,
                keys.getPublic())
            .addExtension(
                Extension.subjectAlternativeName,
                false,
                new GeneralNames(new GeneralName(GeneralName.iPAddress, "127.0.0.1")))
            .build(new JcaContentSignerBuilder(signature).build(keys.getPrivate()))
            .getEncoded();
    Files.createDirectories(folder);
    Files.writeString(folder.resolve("ca.pem"), pem("CERTIFICATE", certificate));
    Files.writeString(folder.resolve("cert.pem"), pem("CERTIFICATE", certificate));
    Files.writeString(
        folder.resolve("key.pem"), pem("PRIVATE KEY", keys.getPrivate().getEncoded()));
  }

  static ServerSocket listen(Path folder) throws Exception {
    return listen(folder, newKeys());
  }

  /** An RSA key takes a second to make. {@link ClientCertificatesTest} covers both kinds. */
  private static KeyPair newKeys() throws Exception {
    KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
    generator.initialize(256);
    return generator.generateKeyPair();
  }

  static ServerSocket listen(Path folder, KeyPair keys) throws Exception {
    write(folder, keys);
    SSLServerSocket server =
        (SSLServerSocket)
            new LocalDirectorySSLConfig(folder.toString())
                .getSSLContext()
                .getServerSocketFactory()
                .createServerSocket(0, 100, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
    server.setNeedClientAuth(true);
    return server;
  }

  static Map<String, String> variables(ServerSocket server, Path folder) {
    return Map.of(
        "DOCKER_HOST",
        "tcp://127.0.0.1:" + server.getLocalPort(),
        "DOCKER_TLS_VERIFY",
        "1",
        "DOCKER_CERT_PATH",
        folder.toString());
  }

  private static String pem(String kind, byte[] content) {
    String body = Base64.getMimeEncoder().encodeToString(content);
    return "-----BEGIN " + kind + "-----\n" + body + "\n-----END " + kind + "-----\n";
  }
}
