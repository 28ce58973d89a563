package dev.langchain4j.sandbox.internal.tool;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.awt.Color;
import java.awt.Graphics2D;
import java.awt.RenderingHints;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Base64;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.imageio.ImageIO;
import javax.imageio.ImageReadParam;
import javax.imageio.ImageReader;
import javax.imageio.stream.ImageInputStream;
import javax.imageio.stream.ImageOutputStream;
import javax.imageio.stream.MemoryCacheImageInputStream;
import javax.imageio.stream.MemoryCacheImageOutputStream;

/** Brings an untrusted image within the limits that all providers share. */
public final class Pictures {
  /** Anthropic's limit, in pixels, once a request has more than 20 images. */
  public static final int MAX_SIDE = 2000;

  /** Bedrock's limit. In Base64 it is also within Anthropic's 5 MB. */
  private static final int MAX_BYTES = 3_750_000;

  // A small file can claim any size, so these bound the time and memory that decoding it takes.
  private static final int MAX_SOURCE_SIDE = 65_535;
  private static final long MAX_SOURCE_PIXELS = 64_000_000;
  private static final double MAX_DECODED_PIXELS = 6_000_000;
  private static final Semaphore DECODERS = new Semaphore(2, true);

  private static final String PNG = "image/png";
  private static final String JPEG = "image/jpeg";
  private static final String GIF = "image/gif";
  private static final String WEBP = "image/webp";

  private Pictures() {}

  /** The type that the first bytes show, if it is one that providers take. */
  public static Optional<String> typeOf(byte[] bytes) {
    String start = new String(bytes, 0, Math.min(12, bytes.length), ISO_8859_1);
    if (start.startsWith("\211PNG")) {
      return Optional.of(PNG);
    } else if (start.startsWith("\377\330\377")) {
      return Optional.of(JPEG);
    } else if (start.startsWith("GIF87a") || start.startsWith("GIF89a")) {
      return Optional.of(GIF);
    }
    return start.startsWith("RIFF") && start.endsWith("WEBP")
        ? Optional.of(WEBP)
        : Optional.empty();
  }

  /** The same image if it is within the limits, else a smaller copy. Empty if it cannot be read. */
  public static Optional<Picture> fit(byte[] bytes, int maxSide) {
    String type = typeOf(bytes).orElse(null);
    if (type == null) {
      return Optional.empty();
    } else if (type.equals(WEBP)) {
      // The JDK cannot decode one, so it is sent as it is or not at all.
      return bytes.length <= MAX_BYTES && longestWebpSide(bytes) <= maxSide
          ? Optional.of(picture(type, bytes))
          : Optional.empty();
    }
    try {
      if (!DECODERS.tryAcquire(30, TimeUnit.SECONDS)) {
        return Optional.empty();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Optional.empty();
    }
    ImageReader reader = ImageIO.getImageReadersByMIMEType(type).next();
    try (ImageInputStream in = new MemoryCacheImageInputStream(new ByteArrayInputStream(bytes))) {
      reader.setInput(in, true, true);
      return fit(reader, type, bytes, maxSide);
    } catch (IOException | RuntimeException damaged) {
      return Optional.empty();
    } finally {
      reader.dispose();
      DECODERS.release();
    }
  }

  private static Optional<Picture> fit(ImageReader reader, String type, byte[] bytes, int maxSide)
      throws IOException {
    int side = Math.max(reader.getWidth(0), reader.getHeight(0));
    long pixels = (long) reader.getWidth(0) * reader.getHeight(0);
    if (side > MAX_SOURCE_SIDE || pixels > MAX_SOURCE_PIXELS) {
      return Optional.empty();
    }
    AtomicBoolean flawed = new AtomicBoolean();
    reader.addIIOReadWarningListener((source, warning) -> flawed.set(true));
    ImageReadParam sampling = reader.getDefaultReadParam();
    int step = (int) Math.ceil(Math.sqrt(pixels / MAX_DECODED_PIXELS));
    sampling.setSourceSubsampling(step, step, 0, 0);
    BufferedImage decoded = reader.read(0, sampling);
    // Other decoders are stricter. OpenAI refuses a GIF that is animated, so none is sent as one.
    boolean sound = type.equals(JPEG) ? !flawed.get() : type.equals(PNG) && hasPngEnd(bytes);
    if (sound && side <= maxSide && bytes.length <= MAX_BYTES) {
      return Optional.of(picture(type, bytes));
    }
    BufferedImage smaller = shrink(decoded);
    Optional<Picture> lossless = type.equals(JPEG) ? Optional.empty() : encode(smaller, PNG);
    return lossless.isPresent() ? lossless : encode(smaller, JPEG);
  }

  /** The JDK stops reading at the last pixel, and so accepts a file that is cut short after it. */
  private static boolean hasPngEnd(byte[] bytes) {
    return new String(bytes, bytes.length - 8, 4, ISO_8859_1).equals("IEND");
  }

  /** At most halves it in one step, since a larger step would skip thin lines. */
  private static BufferedImage shrink(BufferedImage source) {
    int side = Math.max(source.getWidth(), source.getHeight());
    double scale = Math.max(0.5, Math.min(1, (double) MAX_SIDE / side));
    int width = (int) Math.max(1, Math.round(source.getWidth() * scale));
    int height = (int) Math.max(1, Math.round(source.getHeight() * scale));
    BufferedImage copy = new BufferedImage(width, height, BufferedImage.TYPE_INT_RGB);
    Graphics2D canvas = copy.createGraphics();
    canvas.setRenderingHint(
        RenderingHints.KEY_INTERPOLATION, RenderingHints.VALUE_INTERPOLATION_BILINEAR);
    canvas.drawImage(source, 0, 0, width, height, Color.WHITE, null);
    canvas.dispose();
    return Math.max(width, height) > MAX_SIDE ? shrink(copy) : copy;
  }

  private static Optional<Picture> encode(BufferedImage image, String type) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ImageOutputStream out = new MemoryCacheImageOutputStream(bytes)) {
      ImageIO.write(image, type.substring("image/".length()), out);
    }
    return bytes.size() <= MAX_BYTES
        ? Optional.of(picture(type, bytes.toByteArray()))
        : Optional.empty();
  }

  /**
   * From the header of each of WebP's three layouts. A file that is cut short counts as endless.
   */
  private static int longestWebpSide(byte[] bytes) {
    ByteBuffer file = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    if (bytes.length < 32 || file.getInt(4) != bytes.length - 8) {
      return Integer.MAX_VALUE;
    }
    return switch (new String(bytes, 12, 4, ISO_8859_1)) {
      case "VP8 " -> Math.max(file.getShort(26) & 0x3fff, file.getShort(28) & 0x3fff);
      case "VP8L" -> 1 + Math.max(file.getInt(21) & 0x3fff, (file.getInt(21) >> 14) & 0x3fff);
      case "VP8X" -> 1 + Math.max(file.getInt(24) & 0xffffff, file.getInt(27) & 0xffffff);
      default -> Integer.MAX_VALUE;
    };
  }

  private static Picture picture(String type, byte[] bytes) {
    return new Picture(type, Base64.getEncoder().encodeToString(bytes));
  }
}
