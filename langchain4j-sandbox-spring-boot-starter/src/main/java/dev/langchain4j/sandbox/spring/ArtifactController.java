package dev.langchain4j.sandbox.spring;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.sandbox.Artifact;
import dev.langchain4j.sandbox.SandboxRegistry;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.util.Set;
import org.springframework.http.ContentDisposition;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestParam;

/** Serves artifacts so that a browser runs nothing of theirs in the application's origin. */
@Controller
class ArtifactController {
  /** The types that can hold no script. An SVG still shows in an image element, where none runs. */
  private static final Set<String> SHOWN_INLINE =
      Set.of("image/png", "image/jpeg", "image/gif", "image/webp");

  private final SandboxRegistry registry;
  private final ArtifactAccess access;

  ArtifactController(SandboxRegistry registry, ArtifactAccess access) {
    this.registry = registry;
    this.access = access;
  }

  @GetMapping("${" + ArtifactProperties.PATH + ":" + ArtifactProperties.DEFAULT_PATH + "}/{id}")
  void download(
      @PathVariable("id") String id,
      @RequestParam("conversation") String conversation,
      HttpServletRequest request,
      HttpServletResponse response)
      throws IOException {
    response.setHeader(HttpHeaders.CACHE_CONTROL, "no-store");
    Artifact artifact =
        access
            .authorize(request, conversation)
            .flatMap(allowed -> registry.get(allowed).artifacts().find(id))
            .orElse(null);
    if (artifact == null) {
      response.setStatus(HttpServletResponse.SC_NOT_FOUND);
      return;
    }
    try (InputStream content = artifact.open()) {
      // Read before the headers are set, so that an error page is not saved under the file's name.
      byte[] start = content.readNBytes(1);
      describe(artifact, response);
      if (!HttpMethod.HEAD.matches(request.getMethod())) {
        response.getOutputStream().write(start);
        content.transferTo(response.getOutputStream());
      }
    }
  }

  private static void describe(Artifact artifact, HttpServletResponse response) {
    ContentDisposition.Builder disposition =
        SHOWN_INLINE.contains(artifact.mediaType())
            ? ContentDisposition.inline()
            : ContentDisposition.attachment();
    response.setContentType(artifact.mediaType());
    response.setContentLengthLong(artifact.size());
    response.setHeader(
        HttpHeaders.CONTENT_DISPOSITION,
        disposition.filename(artifact.name(), UTF_8).build().toString());
    response.setHeader("X-Content-Type-Options", "nosniff");
    response.setHeader("Content-Security-Policy", "sandbox; default-src 'none'");
    response.setHeader("Cross-Origin-Resource-Policy", "same-site");
  }
}
