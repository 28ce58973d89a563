package dev.langchain4j.sandbox.internal.tool;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.Optional;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PicturesTest {
  private static byte[] image(String format) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    ImageIO.write(new BufferedImage(40, 30, BufferedImage.TYPE_INT_RGB), format, bytes);
    return bytes.toByteArray();
  }

  /** Pillow's three layouts of a blank picture of 3 x 2001 pixels. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "UklGRm4AAABXRUJQVlA4IGIAAADwCQCdASoDANEHPm02mUmkIyKhIEgAgA2JaW7hdgEbQBPa9FXCDIIaqk122i4QZBDVUmu20XCDIIaqk122i4QZBDVUmu20XCDIIaqk122i4QZBDVUmu2oAAP7/wbAAAAAAAA==",
        "UklGRiIAAABXRUJQVlA4TBUAAAAvAgD0AQcQEf0PA5AQ/v9XIvofPgcA",
        "UklGRpgAAABXRUJQVlA4WAoAAAAQAAAAAgAA0AcAQUxQSBAAAAABBxAREQYgIfz/r0T0P3wOVlA4IGIAAADwCQCdASoDANEHPm02mUmkIyKhIEgAgA2JaW7hdgEbQBPa9FXCDIIaqk122i4QZBDVUmu20XCDIIaqk122i4QZBDVUmu20XCDIIaqk122i4QZBDVUmu2oAAP7/wbAAAAAAAA=="
      })
  void should_pass_a_webp_only_if_it_is_whole_and_small_enough(String base64) {
    byte[] webp = Base64.getDecoder().decode(base64);

    assertThat(Pictures.fit(webp, 2001)).contains(new Picture("image/webp", base64));
    assertThat(Pictures.fit(webp, 2000)).isEmpty();
    assertThat(Pictures.fit(Arrays.copyOf(webp, webp.length - 2), 2001)).isEmpty();
  }

  @Test
  void should_not_decode_a_small_file_that_claims_a_huge_size() throws IOException {
    byte[] jpeg = image("jpeg");
    int frame = new String(jpeg, ISO_8859_1).indexOf("\377\300");
    ByteBuffer.wrap(jpeg).putShort(frame + 5, (short) 9000).putShort(frame + 7, (short) 9000);

    assertThat(Pictures.fit(jpeg, 2000)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"png", "jpeg", "gif"})
  void should_never_pass_on_a_file_that_is_cut_short(String format) throws IOException {
    byte[] whole = image(format);
    for (int length = 0; length < whole.length; length += 1 + whole.length / 100) {
      byte[] cut = Arrays.copyOf(whole, length);

      assertThat(Pictures.fit(cut, 2000).map(Picture::base64))
          .as("%s of %s bytes", length, whole.length)
          .isNotEqualTo(Optional.of(Base64.getEncoder().encodeToString(cut)));
    }
  }
}
