package dev.langchain4j.sandbox.samples.web;

import dev.langchain4j.sandbox.Artifact;
import dev.langchain4j.sandbox.samples.page.Markdown;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The addresses at which a conversation's artifacts are served. */
final class ArtifactLinks implements Markdown.OwnFiles {
  private static final Set<String> PICTURE_TYPES =
      Set.of("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml");

  private final String base;
  private final Pattern own;

  ArtifactLinks(Conversation conversation) {
    base = "/conversations/" + conversation.id + "/";
    own = Pattern.compile(Pattern.quote(base) + "(?:artifact|picture)\\?id=([0-9a-f]+)");
  }

  static boolean isPicture(Artifact artifact) {
    return PICTURE_TYPES.contains(artifact.mediaType());
  }

  /** It tells pictures from other files, so that showing an answer needs no look-up. */
  String addressOf(Artifact artifact) {
    return base + (isPicture(artifact) ? "picture" : "artifact") + "?id=" + artifact.id();
  }

  Optional<String> idIn(String address) {
    return Optional.of(own.matcher(address)).filter(Matcher::matches).map(match -> match.group(1));
  }

  @Override
  public Optional<String> picture(String address) {
    return download(address).filter(found -> found.startsWith(base + "picture"));
  }

  @Override
  public Optional<String> download(String address) {
    return idIn(address).map(id -> address);
  }
}
