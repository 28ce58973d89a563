package dev.langchain4j.sandbox.internal.artifacts;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.sandbox.Artifact;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Checks;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jsoup.parser.Parser;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides what the links of one answer point to, and keeps each of those files once. */
final class LinkResolver {
  static final int MAX_LINKS = 200;

  private static final Logger log = LoggerFactory.getLogger(LinkResolver.class);

  /** What comes before the path in an address that can only mean the sandbox. */
  private static final Pattern SANDBOX =
      Pattern.compile(
          "(?i:sandbox:)/*+(?:mnt/data/|workspace/)?|(?:(?i:file:)/*|/)(?:mnt/data|workspace)/");

  /** An address with a scheme, a host or a root, or one within the page. */
  private static final Pattern OUTSIDE =
      Pattern.compile("[A-Za-z][A-Za-z0-9+.-]*+:|www\\.|[/#?]|$");

  /** A relative address of another shape may be a page of the application, or no link at all. */
  private static final Pattern FILE_NAME = Pattern.compile("\\S*\\.[A-Za-z][A-Za-z0-9]{0,7}");

  /** A query, a fragment, or a title in parentheses. Each could also be part of a name. */
  private static final Pattern SUFFIX = Pattern.compile("[?#].*| \\([^()]*\\)$");

  private final Function<String, Artifact> keep;
  private final Function<Artifact, String> address;
  private final Map<String, Target> targets = new HashMap<>();

  /** What a link points to. */
  sealed interface Target {}

  /** Not the sandbox's, so the link stays as it is. */
  record Outside() implements Target {}

  /** An artifact, and the application's address for it, which is safe to put into Markdown. */
  record Kept(Artifact artifact, String address) implements Target {
    boolean isImage() {
      return artifact.mediaType().startsWith("image/");
    }

    String label() {
      return LinkSyntax.escapeText(artifact.name());
    }
  }

  /** A file that cannot be handed over, and why, as in "not available". */
  record Missing(String name, String why) implements Target {
    /** The plain text that stands for a link with this label. */
    String describe(String label) {
      String words = LinkSyntax.wordsOf(label);
      return LinkSyntax.escapeText(
          words.isEmpty() || words.equals(name)
              ? "%s (%s)".formatted(name, why)
              : "%s (%s is %s)".formatted(words, name, why));
    }
  }

  LinkResolver(Function<String, Artifact> keep, Function<Artifact, String> address) {
    this.keep = keep;
    this.address = address;
  }

  /** Takes a destination as it is written in Markdown. */
  Target resolve(String destination) {
    String written = LinkSyntax.unescape(destination.replaceFirst("^<(.*)>$", "$1").strip());
    Matcher sandbox = SANDBOX.matcher(written);
    boolean certain = sandbox.lookingAt();
    if (!certain && OUTSIDE.matcher(written).lookingAt()) {
      return new Outside();
    }
    String path = certain ? written.substring(sandbox.end()) : written;
    Target target = targets.get(path);
    if (target == null && targets.size() == MAX_LINKS) {
      target = missing(path, "over the limit of " + MAX_LINKS + " links in one answer");
    } else if (target == null) {
      target = keepFirstReading(path);
      targets.put(path, target);
    }
    return target instanceof Missing && !certain && !FILE_NAME.matcher(path).matches()
        ? new Outside()
        : target;
  }

  private Target keepFirstReading(String path) {
    for (String reading : readingsOf(path)) {
      Artifact artifact;
      try {
        artifact = keep.apply(reading);
      } catch (SandboxException e) {
        if (e.reason() == Reason.NOT_FOUND || e.reason() == Reason.INVALID_PATH) {
          continue;
        }
        log.warn("A file that an answer links to could not be kept: {}", e.reason());
        log.debug("A file could not be kept", e);
        return missing(
            path, e.reason() == Reason.TOO_LARGE ? "too large to download" : "not available now");
      }
      String shown = Checks.notBlank(address.apply(artifact), "An artifact's address");
      return new Kept(artifact, LinkSyntax.escapeAddress(shown));
    }
    return missing(path, "not available");
  }

  private static Missing missing(String path, String why) {
    String name = ArtifactRecord.nameOf(decode(path).replaceFirst("/++$", ""));
    return new Missing(name.isBlank() ? "the file" : name, why);
  }

  /** The paths that a link may mean. Models encode a name, or write it as it is. */
  private static List<String> readingsOf(String path) {
    return Stream.of(decode(path), path, decode(SUFFIX.matcher(path).replaceFirst("")))
        .distinct()
        .toList();
  }

  private static String decode(String path) {
    // In a path, a plus is no space, and a percent sign that starts no code stands for itself.
    String encoded =
        Parser.unescapeEntities(path, true)
            .replace("+", "%2B")
            .replaceAll("%(?!\\p{XDigit}{2})", "%25");
    return URLDecoder.decode(encoded, UTF_8);
  }
}
