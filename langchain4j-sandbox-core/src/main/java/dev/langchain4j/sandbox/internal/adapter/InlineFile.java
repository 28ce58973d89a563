package dev.langchain4j.sandbox.internal.adapter;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.data.audio.Audio;
import dev.langchain4j.data.image.Image;
import dev.langchain4j.data.message.AudioContent;
import dev.langchain4j.data.message.Content;
import dev.langchain4j.data.message.ImageContent;
import dev.langchain4j.data.message.PdfFileContent;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.data.message.VideoContent;
import dev.langchain4j.data.pdf.PdfFile;
import dev.langchain4j.data.video.Video;
import dev.langchain4j.sandbox.internal.files.AttachmentNames;
import dev.langchain4j.sandbox.internal.tool.Pictures;
import java.net.URI;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A file whose bytes a message carries.
 *
 * <p>LangChain4j's contents have no file name, and a class of our own would break stored chat
 * memory. So a name travels as a parameter of the media type, in the form of RFC 2231.
 *
 * @param kind the stem of its name if it has none: "image", for example
 * @param type its media type, without parameters
 * @param givenName present if it came from {@code Attachment.of}
 */
public record InlineFile(String kind, String type, Optional<String> givenName, String base64) {
  static final String PDF = "application/pdf";

  private static final String NAME_PARAMETER = "; name*=UTF-8''";
  private static final Pattern NAME =
      Pattern.compile(Pattern.quote(NAME_PARAMETER) + "((?:[\\w.*-]|%\\p{XDigit}{2})++)$");
  private static final Pattern DATA_ADDRESS = Pattern.compile("(?i)data:([^,]*);base64,");
  private static final String OFFICE = "vnd.openxmlformats-officedocument.";

  /** By subtype, where that is not the usual extension itself. */
  private static final Map<String, String> EXTENSIONS =
      Map.ofEntries(
          Map.entry("jpeg", "jpg"),
          Map.entry("svg+xml", "svg"),
          Map.entry("plain", "txt"),
          Map.entry("markdown", "md"),
          Map.entry("tab-separated-values", "tsv"),
          Map.entry("quicktime", "mov"),
          Map.entry("gzip", "gz"),
          Map.entry("msword", "doc"),
          Map.entry("vnd.ms-excel", "xls"),
          Map.entry("vnd.apache.parquet", "parquet"),
          Map.entry(OFFICE + "spreadsheetml.sheet", "xlsx"),
          Map.entry(OFFICE + "wordprocessingml.document", "docx"),
          Map.entry(OFFICE + "presentationml.presentation", "pptx"));

  /** The bytes decide the type, since a provider refuses a file that is not what it claims. */
  public static Content named(String name, byte[] bytes) {
    String base64 = Base64.getEncoder().encodeToString(bytes);
    String parameter =
        NAME_PARAMETER + URLEncoder.encode(AttachmentNames.safe(name), UTF_8).replace("+", "%20");
    Optional<String> picture = Pictures.typeOf(bytes);
    if (picture.isPresent()) {
      return ImageContent.from(base64, picture.get() + parameter, ImageContent.DetailLevel.AUTO);
    }
    boolean pdf = new String(bytes, 0, Math.min(5, bytes.length), ISO_8859_1).equals("%PDF-");
    String type = pdf ? PDF : "application/octet-stream";
    return PdfFileContent.from(
        PdfFile.builder().base64Data(base64).mimeType(type + parameter).build());
  }

  static List<InlineFile> allIn(UserMessage message) {
    return message.contents().stream().flatMap(content -> of(content).stream()).toList();
  }

  /** Empty for text, and for a file that is only an address. */
  static Optional<InlineFile> of(Content content) {
    if (content instanceof ImageContent holder) {
      Image image = holder.image();
      return of("image", image.mimeType(), image.base64Data(), image.url());
    } else if (content instanceof PdfFileContent holder) {
      PdfFile file = holder.pdfFile();
      return of("attachment", file.mimeType(), file.base64Data(), file.url());
    } else if (content instanceof VideoContent holder) {
      Video video = holder.video();
      return of("video", video.mimeType(), video.base64Data(), video.url());
    } else if (content instanceof AudioContent holder) {
      Audio audio = holder.audio();
      String base64 =
          audio.binaryData() == null
              ? audio.base64Data()
              : Base64.getEncoder().encodeToString(audio.binaryData());
      return of("audio", audio.mimeType(), base64, audio.url());
    }
    return Optional.empty();
  }

  private static Optional<InlineFile> of(
      String kind, @Nullable String mediaType, @Nullable String base64, @Nullable URI address) {
    if (base64 == null && address != null) {
      String text = address.toString();
      Matcher data = DATA_ADDRESS.matcher(text);
      return data.lookingAt()
          ? of(kind, data.group(1), text.substring(data.end()), null)
          : Optional.empty();
    }
    String declared = Objects.requireNonNullElse(mediaType, "");
    Matcher name = NAME.matcher(declared);
    return Optional.of(
        new InlineFile(
            kind,
            declared.split(";", 2)[0].strip().toLowerCase(Locale.ROOT),
            name.find() ? Optional.of(URLDecoder.decode(name.group(1), UTF_8)) : Optional.empty(),
            Objects.requireNonNullElse(base64, "")));
  }

  /** Its name in a workspace, unless another file has that. */
  String name() {
    return AttachmentNames.safe(givenName.orElseGet(() -> kind + "." + extension()));
  }

  private String extension() {
    String subtype = type.substring(type.indexOf('/') + 1).replaceFirst("^x-", "");
    return type.equals("audio/mpeg")
        ? "mp3"
        : EXTENSIONS.getOrDefault(subtype, subtype.matches("[a-z0-9]{1,8}") ? subtype : "bin");
  }

  /** Empty if it is not Base64. Line breaks in it are allowed, as in mail. */
  Optional<byte[]> bytes() {
    try {
      return Optional.of(Base64.getDecoder().decode(base64.replace("\r", "").replace("\n", "")));
    } catch (IllegalArgumentException e) {
      return Optional.empty();
    }
  }
}
