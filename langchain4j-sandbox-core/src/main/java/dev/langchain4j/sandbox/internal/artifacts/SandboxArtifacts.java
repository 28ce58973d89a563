package dev.langchain4j.sandbox.internal.artifacts;

import dev.langchain4j.sandbox.Artifact;
import dev.langchain4j.sandbox.Artifacts;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.SandboxFiles;
import dev.langchain4j.sandbox.SandboxFiles.ContentWriter;
import dev.langchain4j.sandbox.SandboxListener;
import dev.langchain4j.sandbox.internal.ByteSink;
import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Sha256;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.WorkspacePaths;
import dev.langchain4j.sandbox.internal.coordination.DeletionFence;
import dev.langchain4j.sandbox.internal.kernel.ByteLimit;
import dev.langchain4j.sandbox.internal.slot.SandboxKey;
import dev.langchain4j.sandbox.internal.text.Chart;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.HexFormat;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** One sandbox's way to its conversation's {@link Artifacts}: it finds a path's bytes. */
public final class SandboxArtifacts implements Artifacts {
  private final SandboxKey key;
  private final SandboxFiles files;
  private final RecentOutputs recent;
  private final ArtifactRepository repository;
  private final Function<Instant, DeletionFence> fences;

  /**
   * One call of {@code keep}, or one answer. The links of an answer share a limit, so they cannot
   * push each other out of the quota.
   */
  private record Request(ByteLimit limit, DeletionFence fence) {}

  SandboxArtifacts(
      SandboxKey key,
      SandboxFiles files,
      RecentOutputs recent,
      ArtifactRepository repository,
      Function<Instant, DeletionFence> fences) {
    this.key = key;
    this.files = files;
    this.recent = recent;
    this.repository = repository;
    this.fences = fences;
  }

  /** Lets an answer link to what a cell of this sandbox made. */
  public void afterCell(Execution execution, DeletionFence fence) {
    if (key.scope() == SandboxKey.Scope.RUN) {
      recent.addCopies(execution, fence);
    } else if (key.agent().isEmpty()) {
      recent.addOwn(execution, fence);
    } else {
      recent.addByReference(execution, fence, files);
    }
  }

  /** A file that the application writes for the conversation is newer than a run's of its name. */
  public void afterWrite(String path) {
    if (key.scope() != SandboxKey.Scope.RUN && key.agent().isEmpty()) {
      recent.remove(path);
    }
  }

  @Override
  public SandboxListener listener() {
    return new SandboxListener() {
      @Override
      public void onExecution(Execution execution) {
        recent.addCopies(execution, fences.apply(Instant.now().minus(execution.duration())));
      }
    };
  }

  @Override
  public Optional<Artifact> find(String id) {
    return ArtifactRecord.ID.matcher(Checks.notNull(id, "id")).matches()
        ? Failures.io("read an artifact", () -> repository.findById(id))
        : Optional.empty();
  }

  @Override
  public Artifact keep(String path) {
    return keep(path, newRequest());
  }

  @Override
  public Rewriter rewriter(Function<Artifact, String> address) {
    Request request = newRequest();
    return new LinkRewriter(
        new LinkResolver(path -> keep(path, request), Checks.notNull(address, "address")));
  }

  private Request newRequest() {
    return new Request(
        new ByteLimit(repository.maxSize(), complaint()), fences.apply(Instant.now()));
  }

  private String complaint() {
    return "does not fit in the %s that artifacts may take at once. The registry's artifactBytes sets that, if it has a store"
        .formatted(Text.size(repository.maxSize()));
  }

  private Artifact keep(String path, Request request) {
    String source = WorkspacePaths.normalizeEntry(path);
    String name = ArtifactRecord.nameOf(source);
    try {
      Optional<Artifact> chart = Chart.isName(name) ? keepChart(name, request) : Optional.empty();
      return chart.isPresent()
          ? chart.get()
          : put(name, contentOf(source), request, hash -> name + "/" + hash);
    } catch (IOException e) {
      throw Failures.io("keep " + Text.quote(path), e);
    }
  }

  /**
   * A chart's name is its fingerprint, so one that was kept is found when it is no longer recent.
   */
  private Optional<Artifact> keepChart(String name, Request request) throws IOException {
    Optional<ContentWriter> content = recent.find(name);
    return content.isPresent()
        ? Optional.of(put(name, content.get(), request, hash -> name))
        : repository.findByFingerprint(name);
  }

  /** A sub-agent means its own file, even if another has written one of that name since. */
  private ContentWriter contentOf(String path) {
    return recent
        .find(path)
        .filter(content -> key.agent().isEmpty())
        .orElse(target -> readFile(path, target));
  }

  /** A file that is known to be too large is not moved, and leaves the limit to the other links. */
  private void readFile(String path, OutputStream target) {
    if (files.list(path).stream()
        .anyMatch(file -> file.path().equals(path) && file.size() > repository.maxSize())) {
      throw new SandboxException(Reason.TOO_LARGE, Text.quote(path) + " " + complaint());
    }
    files.read(path, target);
  }

  /** Goes through a temporary file, since the hash decides whether anything must be stored. */
  private Artifact put(
      String name, ContentWriter content, Request request, UnaryOperator<String> fingerprintOfHash)
      throws IOException {
    Path copy = Files.createTempFile("sandbox-artifact-", null);
    try {
      MessageDigest hash = Sha256.start();
      try (OutputStream out = new DigestOutputStream(Files.newOutputStream(copy), hash)) {
        content.writeTo(ByteSink.asStream(request.limit.guard(name, out::write)));
      }
      request.fence.check();
      return repository.put(
          fingerprintOfHash.apply(HexFormat.of().formatHex(hash.digest())),
          name,
          copy,
          request.fence);
    } finally {
      Files.deleteIfExists(copy);
    }
  }
}
