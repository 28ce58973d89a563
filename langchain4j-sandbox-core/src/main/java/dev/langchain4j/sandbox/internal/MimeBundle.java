package dev.langchain4j.sandbox.internal;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.AbstractMap;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An output's forms, by MIME type. Immutable: each read gives a copy. A form is held in pieces, so
 * that the pages of many charts can share one large script.
 */
public final class MimeBundle extends AbstractMap<String, byte[]> {
  private final Map<String, List<byte[]>> pieces;

  private MimeBundle(Map<String, List<byte[]>> pieces) {
    this.pieces = Collections.unmodifiableMap(pieces);
  }

  public static MimeBundle copyOf(Map<String, byte[]> forms) {
    if (forms instanceof MimeBundle bundle) {
      return bundle;
    }
    Map<String, List<byte[]>> pieces = new LinkedHashMap<>();
    forms.forEach((type, bytes) -> pieces.put(type, List.of(bytes.clone())));
    return new MimeBundle(pieces);
  }

  /** With one form set to these pieces, which are not copied and must never change. */
  public MimeBundle with(String type, List<byte[]> shared) {
    Map<String, List<byte[]>> changed = new LinkedHashMap<>(pieces);
    changed.put(type, List.copyOf(shared));
    return new MimeBundle(changed);
  }

  /** The length of all forms together. */
  public long bytes() {
    return pieces.values().stream().mapToLong(MimeBundle::length).sum();
  }

  private static int length(List<byte[]> form) {
    return form.stream().mapToInt(piece -> piece.length).sum();
  }

  @Override
  public byte @Nullable [] get(Object type) {
    List<byte[]> form = pieces.get(type);
    if (form == null) {
      return null;
    }
    ByteBuffer whole = ByteBuffer.allocate(length(form));
    form.forEach(whole::put);
    return whole.array();
  }

  @Override
  public Set<String> keySet() {
    return pieces.keySet();
  }

  @Override
  public Set<Entry<String, byte[]>> entrySet() {
    Map<String, byte[]> forms = new LinkedHashMap<>();
    keySet().forEach(type -> forms.put(type, requireNonNull(get(type))));
    return Collections.unmodifiableMap(forms).entrySet();
  }
}
