package dev.langchain4j.sandbox.internal.registry;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Checks;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.LruMap;
import dev.langchain4j.sandbox.internal.Sha256;
import dev.langchain4j.sandbox.internal.slot.SandboxKey;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.RecordComponent;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Makes every sandbox key. The encoding of ids and the digest are stored formats, which
 * docs/stored-formats.md describes.
 */
public final class KeyFactory {
  private static final Map<String, Codec<?>> BUILT_IN =
      Map.ofEntries(
          Map.entry("string", new Codec<>(String.class, text -> text, text -> text)),
          Map.entry("byte", new Codec<>(Byte.class, String::valueOf, Byte::valueOf)),
          Map.entry("short", new Codec<>(Short.class, String::valueOf, Short::valueOf)),
          Map.entry("int", new Codec<>(Integer.class, String::valueOf, Integer::valueOf)),
          Map.entry("long", new Codec<>(Long.class, String::valueOf, Long::valueOf)),
          // The decimal forms of these two differ between JDKs.
          Map.entry("float", new Codec<>(Float.class, Float::toHexString, Float::valueOf)),
          Map.entry("double", new Codec<>(Double.class, Double::toHexString, Double::valueOf)),
          Map.entry("bigint", new Codec<>(BigInteger.class, String::valueOf, BigInteger::new)),
          Map.entry("decimal", new Codec<>(BigDecimal.class, String::valueOf, BigDecimal::new)),
          Map.entry("boolean", new Codec<>(Boolean.class, String::valueOf, Boolean::valueOf)),
          Map.entry("uuid", new Codec<>(UUID.class, String::valueOf, UUID::fromString)));

  /** UTF-8 would turn all unpaired surrogates into the same byte. */
  private static final ObjectWriter ASCII =
      Json.MAPPER.writer().with(JsonWriteFeature.ESCAPE_NON_ASCII);

  private final String application;
  private final Map<String, Codec<?>> codecs = new LinkedHashMap<>(BUILT_IN);
  private final Map<String, SandboxKey> recent = LruMap.of(1000);

  /** Writes one type of id as text, and reads it back. */
  public record Codec<T>(Class<T> type, Function<T, String> encoder, Function<String, T> decoder) {
    String encode(Object id) {
      return Checks.notNull(encoder.apply(type.cast(id)), "An encoded memory id");
    }
  }

  public KeyFactory(String application, List<Codec<?>> custom) {
    this.application = application;
    custom.forEach(codec -> codecs.put("custom:" + codec.type.getName(), codec));
  }

  public SandboxKey of(SandboxKey.Scope scope, Object id, String agent) {
    // Every call asks for its key. Other ids could change, or be equal and yet encoded differently.
    return scope == SandboxKey.Scope.CONVERSATION && id instanceof String text && agent.isEmpty()
        ? recent.computeIfAbsent(text, same -> make(scope, id, agent))
        : make(scope, id, agent);
  }

  private SandboxKey make(SandboxKey.Scope scope, Object id, String agent) {
    JsonNode encoded = encode(id);
    if (encoded == null) {
      return new SandboxKey(scope, id, agent, null, null);
    }
    String encodedId = ascii(encoded);
    return new SandboxKey(scope, id, agent, encodedId, digest(scope, encodedId, agent));
  }

  /** It does not decode the id, whose class may be gone. */
  String digestOfConversation(String encodedId) {
    return digest(SandboxKey.Scope.CONVERSATION, encodedId, "");
  }

  private String digest(SandboxKey.Scope scope, String encodedId, String agent) {
    ArrayNode whole = Json.MAPPER.createArrayNode().add(application).add(scope.name());
    return digest(ascii(whole.addRawValue(new RawValue(encodedId)).add(agent)));
  }

  /** A digest for one start of a sandbox whose key has none. */
  static String randomDigest() {
    return digest(UUID.randomUUID().toString());
  }

  private static String digest(String text) {
    return Sha256.of(text).substring(0, 40);
  }

  private static String ascii(JsonNode node) {
    try {
      return ASCII.writeValueAsString(node);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  private @Nullable JsonNode encode(@Nullable Object id) {
    ArrayNode node = Json.MAPPER.createArrayNode();
    if (id == null) {
      return node;
    }
    for (Map.Entry<String, Codec<?>> codec : codecs.entrySet()) {
      if (codec.getValue().type.isInstance(id)) {
        return node.add(codec.getKey()).add(codec.getValue().encode(id));
      }
    }
    if (id instanceof Enum<?> constant) {
      return node.add("enum").add(constant.getDeclaringClass().getName()).add(constant.name());
    }
    if (!id.getClass().isRecord()) {
      return null;
    }
    node.add("record").add(id.getClass().getName());
    try {
      for (RecordComponent component : id.getClass().getRecordComponents()) {
        // The field, since an accessor may be overridden to hide what equals compares.
        Field field = id.getClass().getDeclaredField(component.getName());
        JsonNode part = field.trySetAccessible() ? encode(field.get(id)) : null;
        if (part == null) {
          return null;
        }
        node.add(part);
      }
    } catch (ReflectiveOperationException e) {
      return null;
    }
    return node;
  }

  /** The id that a key's {@code encodedId} stands for. */
  public Object decode(String encodedId) {
    try {
      return requireNonNull(decode(Json.MAPPER.readTree(encodedId)));
    } catch (IOException | ReflectiveOperationException | RuntimeException e) {
      throw new SandboxException(
          Reason.UNSUPPORTED,
          "A stored memory id cannot be read: its class or its idCodec is missing or has changed",
          e);
    }
  }

  private @Nullable Object decode(JsonNode node) throws ReflectiveOperationException {
    if (node.isEmpty()) {
      return null;
    }
    Codec<?> codec = codecs.get(node.path(0).asText());
    if (codec != null) {
      return codec.decoder.apply(node.path(1).asText());
    }
    Class<?> type =
        Class.forName(node.path(1).asText(), false, Thread.currentThread().getContextClassLoader());
    if (type.isEnum()) {
      return Arrays.stream(type.getEnumConstants())
          .filter(constant -> ((Enum<?>) constant).name().equals(node.path(2).asText()))
          .findFirst()
          .orElseThrow();
    }
    Class<?>[] types =
        Arrays.stream(type.getRecordComponents())
            .map(RecordComponent::getType)
            .toArray(Class<?>[]::new);
    @Nullable Object[] parts = new Object[types.length];
    for (int i = 0; i < parts.length; i++) {
      parts[i] = decode(node.path(i + 2));
    }
    Constructor<?> constructor = type.getDeclaredConstructor(types);
    constructor.setAccessible(true);
    return constructor.newInstance(parts);
  }
}
