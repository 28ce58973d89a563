package dev.langchain4j.sandbox.internal.journal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.internal.JournalFormat;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.LruMap;
import dev.langchain4j.sandbox.internal.Sha256;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Instant;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/**
 * Keeps plotly.js once in a journal, and lets its charts refer to it by its SHA-256. Each journal
 * has its own copy, so that deleting one removes all that its sandbox produced, and harms no other.
 * An instance serves one write or one read, on one thread.
 */
public final class ChartScripts {
  /** The field of a stored output that refers to a script. */
  static final String REFERENCE = "script";

  /** Code can make any number of different scripts, and each takes megabytes of the heap. */
  static final int MAX_SCRIPTS_PER_READ = 4;

  private final JournalRecords records;
  private final Cache cache;
  private final Map<String, Optional<byte[]>> resolved = new HashMap<>();

  /**
   * A registry's last two scripts, by digest. They outlast a full journal in memory, and save
   * compressing one again. A journal can refer only to a script that its own sandbox has sent.
   */
  static final class Cache {
    private final Map<String, Script> scripts = LruMap.of(2);
  }

  @SuppressWarnings("ArrayRecordComponent") // Never compared, and too large to copy.
  private record Script(byte[] text, byte[] compressed) {}

  ChartScripts(JournalRecords records, Cache cache) {
    this.records = records;
    this.cache = cache;
  }

  /** Appends a record, after any script that its charts need and that the journal lacks. */
  void append(ObjectNode record, Instant at) throws IOException {
    for (JsonNode output : record.path("cell").path("outputs")) {
      Optional<PlotlyPage.Split> split = split(output);
      if (split.isPresent()) {
        String digest = digestOf(split.get().script());
        Script script = remember(digest, split.get().script());
        if (!isStored(digest)) {
          records.append(
              Json.object()
                  .put("version", JournalFormat.NEWEST_VERSION)
                  .put("kind", JournalFormat.SCRIPT)
                  .put("subject", digest)
                  .put("gzip", script.compressed)
                  .put("at", at.toString()));
        }
        refer((ObjectNode) output, split.get().page(), digest);
        record.put("version", JournalFormat.NEWEST_VERSION);
      }
    }
    records.append(record.put("at", at.toString()));
  }

  /**
   * For a stored cell that is kept elsewhere: replaces the scripts that the journal has with
   * references. Returns whether there were any.
   */
  public boolean referToStored(JsonNode cell) throws IOException {
    boolean referred = false;
    for (JsonNode output : cell.path("outputs")) {
      Optional<PlotlyPage.Split> split = split(output);
      Optional<String> digest = split.map(parts -> digestOf(parts.script())).filter(this::isStored);
      if (digest.isPresent()) {
        refer((ObjectNode) output, split.orElseThrow().page(), digest.get());
        referred = true;
      }
    }
    return referred;
  }

  private static Optional<PlotlyPage.Split> split(JsonNode output) throws IOException {
    return Optional.ofNullable(output.path("data").path(PlotlyPage.MIME_TYPE).binaryValue())
        .flatMap(PlotlyPage::split);
  }

  private static String digestOf(byte[] script) {
    return HexFormat.of().formatHex(Sha256.start().digest(script));
  }

  private static void refer(ObjectNode output, PlotlyPage page, String digest) {
    output.withObjectProperty("data").put(PlotlyPage.MIME_TYPE, page.html());
    output
        .putObject(REFERENCE)
        .put("sha256", digest)
        .put("offset", page.offset())
        .put("version", page.version());
  }

  private Script remember(String digest, byte[] text) throws IOException {
    Script script = cache.scripts.get(digest);
    if (script == null) {
      ByteArrayOutputStream compressed = new ByteArrayOutputStream();
      try (OutputStream out = new GZIPOutputStream(compressed)) {
        out.write(text);
      }
      script = new Script(text, compressed.toByteArray());
      cache.scripts.put(digest, script);
    }
    return script;
  }

  /** The store is asked each time, since another instance may have deleted the journal. */
  private boolean isStored(String digest) {
    return find(digest).isPresent();
  }

  /** A journal that cannot be read counts as one that lacks the script. */
  private Optional<byte[]> find(String digest) {
    try {
      return records.findFirst(record -> JournalOutline.isScript(record, digest));
    } catch (SandboxException unreadable) {
      return Optional.empty();
    }
  }

  /** The script's text, which is shared and must not be changed. Empty if it is gone. */
  Optional<byte[]> resolve(String digest) {
    if (!resolved.containsKey(digest) && resolved.size() < MAX_SCRIPTS_PER_READ) {
      resolved.put(
          digest,
          Optional.ofNullable(cache.scripts.get(digest))
              .or(() -> find(digest).flatMap(record -> load(digest, record)))
              .map(Script::text));
    }
    return resolved.getOrDefault(digest, Optional.empty());
  }

  private Optional<Script> load(String digest, byte[] record) {
    try {
      byte[] compressed = Json.MAPPER.readTree(record).required("gzip").binaryValue();
      try (InputStream in = new GZIPInputStream(new ByteArrayInputStream(compressed))) {
        Script script = new Script(in.readNBytes(PlotlyPage.MAX_SCRIPT_BYTES), compressed);
        // Other journals use the cache too, so a damaged record must not get into it.
        if (!digestOf(script.text).equals(digest)) {
          return Optional.empty();
        }
        cache.scripts.put(digest, script);
        return Optional.of(script);
      }
    } catch (IOException | IllegalArgumentException damaged) {
      return Optional.empty();
    }
  }
}
