package dev.langchain4j.sandbox.internal.artifacts;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.Artifact;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.ChunkedInput;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.Sha256;
import dev.langchain4j.sandbox.internal.coordination.DeletionFence;
import dev.langchain4j.sandbox.store.RecordStore;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.ListIterator;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One conversation's artifacts in a store, as docs/stored-formats.md describes them.
 *
 * <p>An id is the hash of the conversation's secret and a fingerprint. So it cannot be guessed, and
 * instances that keep the same file at once write the same records. An artifact is written as its
 * stamp, its chunks and then its manifest, and is removed in the opposite order. So one that has a
 * manifest is whole, and one that was left half written still counts for the quota and expires.
 */
final class StoredArtifactRepository implements ArtifactRepository {
  private static final Logger log = LoggerFactory.getLogger(StoredArtifactRepository.class);
  private static final int VERSION = 1;
  private static final int CHUNK_BYTES = 2 << 20;
  private static final String PREFIX = "artifact-";
  private static final String OWNER = PREFIX + "owner";
  private static final String MANIFEST = ".manifest";
  private static final Pattern STAMP =
      Pattern.compile(PREFIX + "(" + ArtifactRecord.ID + ")\\.stamp-(\\d{1,18})-(\\d{1,18})");

  /** An artifact's records in the order of their removal. */
  private static final Comparator<String> MANIFESTS_FIRST =
      Comparator.comparingInt(
          name -> name.endsWith(MANIFEST) ? 0 : STAMP.matcher(name).matches() ? 2 : 1);

  private final RecordStore store;
  private final String conversation;
  private final Quota quota;
  private final InstantSource clock;

  /** When an artifact was last kept, and its size. It is all in a record's name. */
  private record Stamp(String id, long millis, long size) {
    String recordName() {
      return PREFIX + id + ".stamp-" + millis + "-" + size;
    }

    static List<Stamp> newestFirst(List<String> names) {
      return names.stream()
          .flatMap(name -> STAMP.matcher(name).results())
          .map(
              found ->
                  new Stamp(
                      found.group(1),
                      Long.parseLong(found.group(2)),
                      Long.parseLong(found.group(3))))
          .sorted(Comparator.comparingLong(Stamp::millis).reversed())
          .toList();
    }
  }

  StoredArtifactRepository(RecordStore store, String digest, Quota quota, InstantSource clock) {
    this.store = store;
    this.conversation = digest;
    this.quota = quota;
    this.clock = clock;
  }

  /** Hashed on use, since every cell makes a repository and few use it. */
  private String group() {
    return Sha256.of("artifacts:" + conversation).substring(0, 40);
  }

  @Override
  public long maxSize() {
    return quota.bytes();
  }

  @Override
  public Optional<Artifact> findById(String id) throws IOException {
    return read(store, group(), PREFIX + id + MANIFEST).map(manifest -> artifactOf(id, manifest));
  }

  @Override
  public Optional<Artifact> findByFingerprint(String fingerprint) throws IOException {
    Optional<String> secret = secret();
    return secret.isPresent() ? findById(idOf(secret.get(), fingerprint)) : Optional.empty();
  }

  @Override
  public Artifact put(String fingerprint, String name, Path content, DeletionFence fence)
      throws IOException {
    String id = idOf(ensureSecret(), fingerprint);
    Stamp stamp = new Stamp(id, clock.millis(), Files.size(content));
    Artifact artifact;
    try {
      store.create(group(), stamp.recordName(), new byte[0]);
      Optional<Artifact> present = findById(id);
      artifact = present.isPresent() ? present.get() : write(id, name, content);
    } finally {
      if (fence.isClosed()) {
        undo(id);
      }
    }
    fence.check();
    enforceQuota(stamp);
    return artifact;
  }

  /** Any other artifacts are those of a new conversation with the same id, and stay. */
  private void undo(String id) throws IOException {
    remove(store, group(), recordsOf(id, store.names(group())));
    if (store.names(group()).equals(List.of(OWNER))) {
      store.delete(group(), OWNER);
    }
  }

  private Artifact write(String id, String name, Path content) throws IOException {
    ObjectNode manifest = versioned().put("name", name).put("size", Files.size(content));
    ArrayNode checksums = manifest.putArray("chunks");
    try (InputStream in = Files.newInputStream(content)) {
      for (byte[] chunk = in.readNBytes(CHUNK_BYTES);
          chunk.length > 0;
          chunk = in.readNBytes(CHUNK_BYTES)) {
        store.create(group(), chunkName(id, checksums.size()), chunk);
        checksums.add(checksum(chunk));
      }
    }
    store.create(group(), PREFIX + id + MANIFEST, Json.bytes(manifest));
    return artifactOf(id, manifest);
  }

  private Artifact artifactOf(String id, JsonNode manifest) {
    List<String> checksums = Json.strings(manifest.path("chunks"), Integer.MAX_VALUE);
    return new ArtifactRecord(
        id,
        manifest.path("name").asText(),
        manifest.path("size").asLong(),
        () -> open(id, checksums));
  }

  /** It holds one chunk at a time, and checks each before it is used. */
  private InputStream open(String id, List<String> checksums) {
    ListIterator<String> next = checksums.listIterator();
    return new ChunkedInput(
        () -> {
          if (!next.hasNext()) {
            return Optional.empty();
          }
          byte[] chunk = store.read(group(), chunkName(id, next.nextIndex())).orElse(null);
          if (chunk == null || !checksum(chunk).equals(checksums.get(next.nextIndex()))) {
            throw new IOException("The artifact is damaged or was removed");
          }
          next.next();
          return Optional.of(ByteBuffer.wrap(chunk));
        });
  }

  private static String checksum(byte[] chunk) {
    CRC32C crc = new CRC32C();
    crc.update(chunk);
    return HexFormat.of().toHexDigits((int) crc.getValue());
  }

  /** Removes the oldest artifacts that are over the quota, and stamps that have a newer one. */
  private void enforceQuota(Stamp newest) throws IOException {
    List<String> names = store.names(group());
    List<Stamp> stamps = Stamp.newestFirst(names);
    Set<String> counted = new HashSet<>();
    int count = 1;
    long bytes = newest.size;
    for (Stamp stamp : stamps) {
      if (!counted.add(stamp.id)) {
        store.delete(group(), stamp.recordName());
      } else if (!stamp.id.equals(newest.id)) {
        count++;
        bytes += stamp.size;
        if (!quota.allows(count, bytes)) {
          remove(store, group(), recordsOf(stamp.id, names));
        }
      }
    }
  }

  /** Copies all artifacts under the same ids, so that the links in a copied chat keep working. */
  void copyTo(StoredArtifactRepository target) throws IOException {
    Optional<String> secret = secret();
    if (secret.isEmpty()) {
      return;
    }
    target.createOwner(secret.get());
    List<String> names = store.names(group());
    for (Stamp stamp : Stamp.newestFirst(names)) {
      if (!names.contains(PREFIX + stamp.id + MANIFEST)) {
        continue; // It is being written, so the listing may lack some of its chunks.
      }
      for (String name :
          recordsOf(stamp.id, names).stream().sorted(MANIFESTS_FIRST.reversed()).toList()) {
        Optional<byte[]> record = store.read(group(), name);
        if (record.isPresent()) {
          store.create(target.group(), name, record.get());
        }
      }
    }
  }

  void deleteAll() throws IOException {
    remove(store, group(), store.names(group()));
  }

  /**
   * Removes the artifacts of each conversation that has kept none since then, unless it is in use.
   *
   * @param inUse is given a conversation's digest
   */
  static void removeUnusedSince(RecordStore store, Instant time, Predicate<String> inUse)
      throws IOException {
    for (String group : store.groups()) {
      List<String> names =
          store.names(group).stream().filter(name -> name.startsWith(PREFIX)).toList();
      try {
        if (!names.isEmpty()
            && Stamp.newestFirst(names).stream().allMatch(kept -> kept.millis < time.toEpochMilli())
            && read(store, group, OWNER)
                .filter(owner -> inUse.test(owner.path("conversation").asText()))
                .isEmpty()) {
          remove(store, group, names);
        }
      } catch (SandboxException e) {
        log.warn("The artifacts in {} are kept past their retention: {}", group, e.getMessage());
      }
    }
  }

  private Optional<String> secret() throws IOException {
    return read(store, group(), OWNER).map(owner -> owner.path("secret").asText());
  }

  /** Of instances that race to make it, all get the one that was stored first. */
  private String ensureSecret() throws IOException {
    Optional<String> stored = secret();
    if (stored.isPresent()) {
      return stored.get();
    }
    String fresh = UUID.randomUUID().toString();
    createOwner(fresh);
    return secret().orElse(fresh);
  }

  private void createOwner(String secret) throws IOException {
    store.create(
        group(),
        OWNER,
        Json.bytes(versioned().put("conversation", conversation).put("secret", secret)));
  }

  private static String idOf(String secret, String fingerprint) {
    return Sha256.of(secret + "/" + fingerprint).substring(0, 32);
  }

  private static String chunkName(String id, int index) {
    return PREFIX + id + ".chunk-" + index;
  }

  private static List<String> recordsOf(String id, List<String> names) {
    String start = PREFIX + id + ".";
    return names.stream().filter(name -> name.startsWith(start)).toList();
  }

  private static void remove(RecordStore store, String group, List<String> names)
      throws IOException {
    for (String name : names.stream().sorted(MANIFESTS_FIRST).toList()) {
      store.delete(group, name);
    }
  }

  private static ObjectNode versioned() {
    return Json.object().put("version", VERSION);
  }

  private static Optional<JsonNode> read(RecordStore store, String group, String name)
      throws IOException {
    return store.read(group, name).map(StoredArtifactRepository::parse);
  }

  private static JsonNode parse(byte[] record) {
    JsonNode json = Failures.io("read an artifact's record", () -> Json.MAPPER.readTree(record));
    int version = json.path("version").asInt();
    if (version != VERSION) {
      throw new SandboxException(
          Reason.UNSUPPORTED,
          "An artifact is stored in format version %d, and this release reads version %d. Upgrade the library"
              .formatted(version, VERSION));
    }
    return json;
  }
}
