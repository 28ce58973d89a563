package dev.langchain4j.sandbox;

import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.service.TokenStream;
import java.util.Optional;
import java.util.function.Function;

/**
 * The files and charts that one conversation has handed over. Thread-safe.
 *
 * <p>An {@link Artifact} outlives its file and its sandbox. With a store, a conversation's also
 * outlive a restart; all others are held in bounded memory. Keeping the same name and bytes again
 * gives the same artifact.
 */
public interface Artifacts {
  /**
   * Copies a workspace file as it is now, or a chart by the name that the model was given for it.
   *
   * @throws SandboxException {@code NOT_FOUND}, {@code INVALID_PATH}, {@code TOO_LARGE}, or {@code
   *     IO} if the store fails
   */
  Artifact keep(String path);

  /**
   * Empty unless this conversation has an artifact with that id. It starts no sandbox, and the id
   * may come straight from a request.
   *
   * @throws SandboxException {@code IO} if the store fails
   */
  Optional<Artifact> find(String id);

  /**
   * Keeps each file and chart that a Markdown answer links to, and puts your address for it into
   * the link. Code and outside links stay as they are. A link to something that is missing or
   * cannot be kept becomes plain text that says so.
   *
   * @param address where your application serves an artifact. What it throws is passed on
   */
  default String rewriteLinks(String answer, Function<Artifact, String> address) {
    Rewriter rewriter = rewriter(address);
    return rewriter.append(Checks.notNull(answer, "answer")) + rewriter.finish();
  }

  /**
   * As {@link #rewriteLinks(String, Function)}, for a stream that has no handlers yet. Set yours on
   * the result, whose partial, intermediate and complete responses are all rewritten. Files are
   * copied on the thread that delivers the tokens.
   */
  default TokenStream rewriteLinks(TokenStream answer, Function<Artifact, String> address) {
    Checks.notNull(address, "address");
    return new RewritingTokenStream(Checks.notNull(answer, "answer"), () -> rewriter(address));
  }

  /** Rewrites one answer that arrives in pieces by other means, such as a {@code Flux}. */
  Rewriter rewriter(Function<Artifact, String> address);

  /**
   * Lets links here reach the files and charts of a call that has no memory id, and so no
   * conversation of its own. Pass it to that call with {@link CodeInterpreter#listening}.
   */
  SandboxListener listener();

  /**
   * Rewrites an answer piece by piece. The results, joined, are the same wherever the answer was
   * split. Not thread-safe.
   */
  interface Rewriter {
    /** The text that is ready to show. It holds back at most 2,048 characters. */
    String append(String piece);

    /**
     * Ends the text, and returns what was held back. A further text may follow, in which the same
     * links get the same addresses.
     */
    String finish();
  }
}
