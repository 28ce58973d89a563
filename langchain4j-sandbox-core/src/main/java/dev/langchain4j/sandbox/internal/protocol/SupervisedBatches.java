package dev.langchain4j.sandbox.internal.protocol;

import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.WorkspacePaths;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;

/**
 * The requests {@code pack} and {@code unpack}, whose records docs/protocol.md describes.
 *
 * @param fallback reads from a supervisor that an older release started
 */
record SupervisedBatches(Transfers transfers, FileBatches fallback) implements FileBatches {
  private static final int HEADER_BYTES = 9;
  private static final int PAGE_BYTES = 4096;
  private static final int BLOCK_BYTES = Transfers.CHUNK_BYTES - PAGE_BYTES;
  private static final int MAX_REQUEST_CHARACTERS = 128 << 10;
  private static final byte[] ZERO_PAGE = new byte[PAGE_BYTES];

  @Override
  public boolean versionsIdentifyFiles() {
    return true;
  }

  @Override
  public void readAll(List<String> paths, Sink sink) throws IOException {
    int end = 0;
    while (end < paths.size()) {
      int start = end;
      for (int length = 0; end < paths.size() && length < MAX_REQUEST_CHARACTERS; end++) {
        length += paths.get(end).length() + 3;
      }
      pack(paths.subList(start, end), sink);
    }
  }

  private void pack(List<String> paths, Sink sink) throws IOException {
    Iterator<String> unanswered = paths.iterator();
    try {
      transfers.download(
          "pack",
          WorkspacePaths.ROOT,
          json(paths),
          Long.MAX_VALUE,
          chunk -> parse(chunk, unanswered, sink));
    } catch (SandboxException e) {
      if (e.reason() != Reason.UNSUPPORTED) {
        throw e;
      }
      fallback.readAll(paths, sink);
      return;
    }
    if (unanswered.hasNext()) {
      throw transfers.broken("it left a file of a batch out");
    }
  }

  private void parse(byte[] bytes, Iterator<String> unanswered, Sink sink) throws IOException {
    ByteBuffer chunk = ByteBuffer.wrap(bytes);
    while (chunk.hasRemaining()) {
      if (chunk.remaining() < HEADER_BYTES || !unanswered.hasNext()) {
        throw transfers.broken("a batch has more in it than its files");
      }
      byte kind = chunk.get();
      long length = chunk.getLong();
      if (length < 0 || (kind == 'D' && length > chunk.remaining())) {
        throw transfers.broken("a batch's record does not fit its chunk");
      }
      switch (kind) {
        case 'D' -> {
          sink.data(bytes, chunk.position(), (int) length);
          chunk.position(chunk.position() + (int) length);
        }
        case 'H' -> sink.hole(length);
        case 'W' -> sink.end(unanswered.next(), Result.WHOLE);
        case 'C' -> sink.end(unanswered.next(), Result.CHANGING);
        case 'G' -> sink.end(unanswered.next(), Result.GONE);
        case 'U' -> sink.end(unanswered.next(), Result.UNREADABLE);
        default -> throw transfers.broken("a batch has a record of an unknown kind");
      }
    }
  }

  @Override
  public void writeAll(List<Item> items) throws IOException {
    transfers.upload(
        "unpack",
        WorkspacePaths.ROOT,
        chunks -> {
          RecordWriter records = new RecordWriter(chunks);
          for (Item item : items) {
            records.add(item);
          }
          records.flush();
        });
  }

  private static byte[] json(List<String> paths) {
    return Json.bytes(Json.MAPPER.valueToTree(paths));
  }

  /** Fills chunks with whole records. */
  private static final class RecordWriter {
    private final Transfers.Chunks chunks;
    private final byte[] bytes = new byte[Transfers.CHUNK_BYTES];
    private final ByteBuffer chunk = ByteBuffer.wrap(bytes);
    private final byte[] block = new byte[BLOCK_BYTES];

    RecordWriter(Transfers.Chunks chunks) {
      this.chunks = chunks;
    }

    void add(Item item) throws IOException {
      if (item.content() == null) {
        addPaths('M', List.of(item.path()));
      } else if (item.original() != null) {
        addPaths('L', List.of(item.path(), item.original()));
      } else {
        addPaths('F', List.of(item.path()));
        InputStream content = item.content().get();
        int count;
        while ((count = content.readNBytes(block, 0, block.length)) > 0) {
          addBlock(count);
        }
        begin('E', 0, 0);
      }
    }

    private void addPaths(char kind, List<String> paths) throws IOException {
      byte[] body = json(paths);
      begin(kind, body.length, body.length).put(body);
    }

    /** Pages of zeros become holes, so that a sparse file takes no more room than it did. */
    private void addBlock(int count) throws IOException {
      int end = 0;
      while (end < count) {
        int start = end;
        boolean hole = isZeroPage(start, count);
        do {
          end = Math.min(count, end + PAGE_BYTES);
        } while (end < count && isZeroPage(end, count) == hole);
        int length = end - start;
        if (hole) {
          begin('H', length, 0);
        } else {
          begin('D', length, length).put(block, start, length);
        }
      }
    }

    private boolean isZeroPage(int start, int count) {
      int length = Math.min(PAGE_BYTES, count - start);
      return Arrays.equals(block, start, start + length, ZERO_PAGE, 0, length);
    }

    private ByteBuffer begin(char kind, long number, int bodyBytes) throws IOException {
      if (chunk.remaining() < HEADER_BYTES + bodyBytes) {
        flush();
      }
      return chunk.put((byte) kind).putLong(number);
    }

    void flush() throws IOException {
      if (chunk.position() > 0) {
        chunks.accept(Arrays.copyOf(bytes, chunk.position()));
        chunk.clear();
      }
    }
  }
}
