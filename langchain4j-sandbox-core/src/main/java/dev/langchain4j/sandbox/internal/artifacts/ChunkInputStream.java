package dev.langchain4j.sandbox.internal.artifacts;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.zip.CRC32C;

/** Reads a stored artifact. It holds one chunk at a time, and checks each before it is used. */
final class ChunkInputStream extends InputStream {
  private final List<String> checksums;
  private final Chunks chunks;
  private ByteArrayInputStream current = new ByteArrayInputStream(new byte[0]);
  private int next;

  interface Chunks {
    Optional<byte[]> read(int index) throws IOException;
  }

  ChunkInputStream(List<String> checksums, Chunks chunks) {
    this.checksums = checksums;
    this.chunks = chunks;
  }

  static String checksum(byte[] chunk) {
    CRC32C crc = new CRC32C();
    crc.update(chunk);
    return HexFormat.of().toHexDigits((int) crc.getValue());
  }

  private InputStream chunk() throws IOException {
    if (current.available() == 0 && next < checksums.size()) {
      current =
          new ByteArrayInputStream(
              chunks
                  .read(next)
                  .filter(chunk -> checksum(chunk).equals(checksums.get(next)))
                  .orElseThrow(() -> new IOException("The artifact is damaged or was removed")));
      next++;
    }
    return current;
  }

  @Override
  public int read() throws IOException {
    return chunk().read();
  }

  @Override
  public int read(byte[] target, int offset, int length) throws IOException {
    return length == 0 ? 0 : chunk().read(target, offset, length);
  }
}
