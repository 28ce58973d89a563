package dev.langchain4j.sandbox.docker;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.apache.commons.lang3.ArrayUtils;

/**
 * Reads Docker's {@code ca.pem}, {@code cert.pem} and {@code key.pem} with the JDK alone.
 * docker-java's reader needs BouncyCastle, and installs it as a provider for the whole JVM.
 */
final class ClientCertificates {
  private static final Pattern BLOCK =
      Pattern.compile("-----BEGIN ([A-Z0-9 ]+)-----([^-]*)-----END \\1-----");
  private static final int SEQUENCE = 0x30;
  private static final int OCTET_STRING = 0x04;
  private static final byte[] VERSION_0 = {0x02, 0x01, 0x00};

  /** The key store lives only in memory, so its password protects nothing. */
  private static final char[] PASSWORD = "docker".toCharArray();

  private ClientCertificates() {}

  /**
   * A context that presents the folder's certificate, and trusts only its authorities.
   *
   * @throws IllegalArgumentException with the reason as a phrase, which never quotes a file
   */
  static SSLContext read(Path folder) {
    try {
      List<Certificate> authorities = certificates(folder.resolve("ca.pem"));
      List<Certificate> chain = certificates(folder.resolve("cert.pem"));
      PrivateKey key = privateKey(folder.resolve("key.pem"), chain.get(0).getPublicKey());

      KeyStore own = emptyStore();
      own.setKeyEntry("client", key, PASSWORD, chain.toArray(Certificate[]::new));
      KeyManagerFactory keys =
          KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
      keys.init(own, PASSWORD);

      KeyStore trusted = emptyStore();
      for (Certificate authority : authorities) {
        trusted.setCertificateEntry("ca-" + trusted.size(), authority);
      }
      TrustManagerFactory trust =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(trusted);

      // The same property and default as docker-java's.
      SSLContext context = SSLContext.getInstance(System.getProperty("ssl.protocol", "TLSv1.2"));
      context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
      return context;
    } catch (GeneralSecurityException | IOException e) {
      throw new IllegalArgumentException(
          "the TLS files in " + folder + " are not valid, or key.pem is not cert.pem's key", e);
    }
  }

  /** Unlike PKCS12, this type accepts a chain in any order, and leaves judging it to the engine. */
  private static KeyStore emptyStore() throws GeneralSecurityException, IOException {
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    return store;
  }

  private static List<Certificate> certificates(Path file)
      throws GeneralSecurityException, IOException {
    List<Certificate> certificates = new ArrayList<>();
    for (MatchResult block : blocks(file, "CERTIFICATE", "certificate")) {
      certificates.add(
          CertificateFactory.getInstance("X.509")
              .generateCertificate(new ByteArrayInputStream(content(block))));
    }
    return certificates;
  }

  /**
   * The JDK reads only PKCS#8. That is a PKCS#1 (RSA) or SEC 1 (EC) key, wrapped with the name and
   * parameters of its algorithm, and the public key begins with those same bytes.
   */
  private static PrivateKey privateKey(Path file, PublicKey publicKey)
      throws GeneralSecurityException, IOException {
    MatchResult block = blocks(file, "(RSA |EC )?PRIVATE KEY", "unencrypted private key").get(0);
    byte[] key = content(block);
    if (!block.group(1).equals("PRIVATE KEY")) {
      byte[] head = ArrayUtils.addAll(VERSION_0, algorithmOf(publicKey));
      key = der(SEQUENCE, ArrayUtils.addAll(head, der(OCTET_STRING, key)));
    }
    return KeyFactory.getInstance(publicKey.getAlgorithm())
        .generatePrivate(new PKCS8EncodedKeySpec(key));
  }

  /**
   * The first element of the key's DER sequence. For RSA and a named curve it is under 128 bytes.
   */
  private static byte[] algorithmOf(PublicKey key) {
    byte[] encoded = key.getEncoded();
    int start = 2 + (encoded[1] < 0 ? encoded[1] & 0x7f : 0);
    return Arrays.copyOfRange(encoded, start, start + 2 + Byte.toUnsignedInt(encoded[start + 1]));
  }

  /** A tag, the length in its shortest form, and the content, which is under 64 kB for any key. */
  private static byte[] der(int tag, byte[] content) {
    int length = content.length;
    byte[] head =
        length < 0x80
            ? new byte[] {(byte) tag, (byte) length}
            : length < 0x100
                ? new byte[] {(byte) tag, (byte) 0x81, (byte) length}
                : new byte[] {(byte) tag, (byte) 0x82, (byte) (length >> 8), (byte) length};
    return ArrayUtils.addAll(head, content);
  }

  private static List<MatchResult> blocks(Path file, String label, String what) throws IOException {
    if (!Files.isReadable(file)) {
      throw new IllegalArgumentException("TLS needs the file " + file);
    }
    List<MatchResult> blocks =
        BLOCK
            .matcher(Files.readString(file, ISO_8859_1))
            .results()
            .filter(block -> block.group(1).matches(label))
            .toList();
    if (blocks.isEmpty()) {
      throw new IllegalArgumentException(file + " holds no " + what + " in PEM form");
    }
    return blocks;
  }

  private static byte[] content(MatchResult block) {
    return Base64.getMimeDecoder().decode(block.group(2));
  }
}
