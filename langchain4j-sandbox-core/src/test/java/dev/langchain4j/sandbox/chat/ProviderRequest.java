package dev.langchain4j.sandbox.chat;

import com.fasterxml.jackson.databind.JsonNode;
import java.awt.Dimension;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URLConnection;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import javax.imageio.ImageIO;

/**
 * A request as any of the providers gets it, with the rules by which each refuses one. The limits
 * are those of Anthropic's and OpenAI's guides to vision, and the rest are their known errors.
 */
final class ProviderRequest {
  private static final Map<String, Dimension> SIZES = new ConcurrentHashMap<>();

  /** {@code kind} is text, call, result, image, address or file. Results have the role "tool". */
  record Part(int message, String role, String kind, String label, String value) {}

  final List<Part> parts = new ArrayList<>();
  final String json;
  private int message;

  ProviderRequest(JsonNode request) {
    json = request.toString();
    for (JsonNode each : request.path("messages")) {
      String role = each.path("role").asText();
      if (role.equals("tool")) {
        add(role, "result", "", each.path("tool_call_id").asText());
      }
      read(role, each.path("content"));
      each.path("images").forEach(image -> add(role, "image", "", image.asText()));
      for (JsonNode call : each.path("tool_calls")) {
        add(role, "call", call.at("/function/name").asText(), call.path("id").asText());
      }
      message++;
    }
  }

  private void read(String role, JsonNode content) {
    if (content.isTextual()) {
      add(role, "text", "", content.asText());
    }
    for (JsonNode block : content) {
      switch (block.path("type").asText()) {
        case "text" -> read(role, block.path("text"));
        case "tool_use" ->
            add(role, "call", block.path("name").asText(), block.path("id").asText());
        case "tool_result" -> {
          add("tool", "result", "", block.path("tool_use_id").asText());
          read("tool", block.path("content"));
        }
        case "image", "document" ->
            add(
                role,
                block.path("type").asText().equals("image") ? "image" : "file",
                block.at("/source/media_type").asText(),
                block.at("/source/data").asText());
        case "image_url" -> addAddress(role, "image", block.at("/image_url/url").asText());
        case "file" -> addAddress(role, "file", block.at("/file/file_data").asText());
        default -> add(role, "file", "", block.toString());
      }
    }
  }

  private void addAddress(String role, String kind, String address) {
    int data = address.indexOf(";base64,");
    if (data < 0) {
      add(role, "address", "", address);
    } else {
      add(role, kind, address.substring("data:".length(), data), address.substring(data + 8));
    }
  }

  private void add(String role, String kind, String label, String value) {
    parts.add(new Part(message, role, kind, label, value));
  }

  List<Part> all(String kind) {
    return parts.stream().filter(part -> part.kind.equals(kind)).toList();
  }

  /** All that the model reads from that role. */
  String text(String role) {
    return all("text").stream()
        .filter(part -> part.role.equals(role))
        .map(Part::value)
        .collect(Collectors.joining("\n"));
  }

  List<Dimension> imageSizes() {
    return all("image").stream().map(ProviderRequest::sizeOf).toList();
  }

  /** Throws {@link IllegalArgumentException} if the provider would refuse it. */
  void check(Provider provider) {
    checkToolCalls(provider);
    List<Part> images = all("image");
    for (Part image : images) {
      Dimension size = sizeOf(image);
      int side = Math.max(size.width, size.height);
      refuseIf(provider != Provider.ANTHROPIC && !image.role.equals("user"), "image in a result");
      if (provider == Provider.ANTHROPIC) {
        refuseIf(image.value.length() > 5 << 20, "image exceeds 5 MB");
        refuseIf(side > (images.size() > 20 ? 2000 : 8000), "image has too many pixels");
      } else if (provider == Provider.OPEN_AI) {
        refuseIf(image.value.length() * 3L / 4 > 20 << 20, "image exceeds 20 MB");
      } else {
        refuseIf(
            images.stream().filter(other -> other.message == image.message).count() > 1,
            "only a single image per message");
      }
    }
    if (provider != Provider.OLLAMA) {
      boolean anthropic = provider == Provider.ANTHROPIC;
      refuseIf(images.size() > (anthropic ? 100 : 500), "too many images");
      refuseIf(json.length() > (anthropic ? 32 : 50) << 20, "request too large");
    }
    all("file").forEach(file -> refuseIf(!file.label.equals("application/pdf"), "not a PDF"));
  }

  /**
   * Ollama has no such rule, but is held to it too. Its results carry no id, so they are counted.
   */
  private void checkToolCalls(Provider provider) {
    Set<String> open = new HashSet<>();
    for (Part part : parts) {
      if (part.kind.equals("call")) {
        refuseIf(provider == Provider.OPEN_AI && !part.label.matches("[\\w-]+"), "bad tool name");
        open.add(part.value + (provider == Provider.OLLAMA ? open.size() : ""));
      } else if (part.kind.equals("result")) {
        String id = provider == Provider.OLLAMA ? open.stream().findAny().orElse("") : part.value;
        refuseIf(!open.remove(id), "result of no call");
      } else {
        refuseIf(!part.role.equals("tool") && !open.isEmpty(), "unanswered tool call");
      }
    }
    refuseIf(!open.isEmpty(), "unanswered tool call");
  }

  private static Dimension sizeOf(Part image) {
    return SIZES.computeIfAbsent(
        image.label + image.value.hashCode(),
        key -> {
          try {
            byte[] bytes = Base64.getDecoder().decode(image.value);
            String type = URLConnection.guessContentTypeFromStream(new ByteArrayInputStream(bytes));
            refuseIf(!image.label.isEmpty() && !image.label.equals(type), "wrong media type");
            BufferedImage decoded = ImageIO.read(new ByteArrayInputStream(bytes));
            refuseIf(decoded == null, "could not process image");
            return new Dimension(decoded.getWidth(), decoded.getHeight());
          } catch (IOException e) {
            throw new IllegalArgumentException("could not process image", e);
          }
        });
  }

  private static void refuseIf(boolean broken, String rule) {
    if (broken) {
      throw new IllegalArgumentException(rule);
    }
  }
}
