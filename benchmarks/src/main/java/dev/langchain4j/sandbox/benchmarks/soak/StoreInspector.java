package dev.langchain4j.sandbox.benchmarks.soak;

import static dev.langchain4j.sandbox.benchmarks.soak.Findings.Kind.DELETED_DATA_THAT_RETURNED;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.sandbox.store.SandboxStore;
import java.io.IOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Searches a conversation's checkpoints and journal for secrets, behind the library's back. */
record StoreInspector(SandboxStore store, Findings findings) {
  private static final Pattern SECRET =
      Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

  /**
   * Reports each retired secret that the store still has. Returns whether it has the current one,
   * which shows that the search can find a secret at all.
   */
  boolean inspect(StoredConversation conversation) throws IOException {
    String digest = digestOf(conversation.id());
    Set<String> found = new HashSet<>();
    Consumer<byte[]> search =
        record ->
            SECRET
                .matcher(new String(record, ISO_8859_1))
                .results()
                .map(MatchResult::group)
                .forEach(found::add);
    store.journals().read(digest, search);
    for (String name : store.checkpoints().names(digest)) {
      store.checkpoints().read(digest, name).ifPresent(search);
    }
    for (String secret : conversation.retiredSecrets()) {
      if (found.contains(secret)) {
        findings.add(
            DELETED_DATA_THAT_RETURNED, "the store has " + secret + " of " + conversation.id());
      }
    }
    return found.contains(conversation.secret());
  }

  /** As docs/stored-formats.md defines it. */
  private static String digestOf(String id) {
    String key =
        "[\"%s\",\"CONVERSATION\",[\"string\",\"%s\"],\"\"]".formatted(Application.NAME, id);
    try {
      byte[] digest = MessageDigest.getInstance("SHA-256").digest(key.getBytes(UTF_8));
      return HexFormat.of().formatHex(digest, 0, 20);
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError(e);
    }
  }
}
