package dev.langchain4j.sandbox.spring;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.sandbox.Artifact;
import java.net.URLEncoder;
import java.util.function.Function;
import org.springframework.util.Assert;

/** Where the starter's controller serves artifacts. It is a bean while that is enabled. */
public final class ArtifactAddresses {
  private final String base;

  ArtifactAddresses(String base) {
    this.base = base;
  }

  /**
   * The addresses of one conversation's artifacts, for {@code rewriteLinks}. Each starts at the
   * server's root, and needs no current request.
   *
   * @param conversation what your {@link ArtifactAccess} will be given. It is shown in the address
   */
  public Function<Artifact, String> of(String conversation) {
    Assert.hasText(conversation, "conversation must not be blank");
    // In the query, since servers refuse a slash or a semicolon in a part of the path.
    String query = "?conversation=" + URLEncoder.encode(conversation, UTF_8);
    return artifact -> base + "/" + artifact.id() + query;
  }
}
