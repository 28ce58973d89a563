package dev.langchain4j.sandbox.chat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.ImageContent;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.sandbox.Attachment;
import dev.langchain4j.sandbox.chat.ProviderRequest.Part;
import java.awt.Dimension;
import java.awt.image.BufferedImage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The pictures that the model is shown. */
class ImagesTest extends ChatFixture {
  private static final byte[] CHART = image("png", 64, 48);
  private static final byte[] WIDE = image("png", 9000, 90);

  private void draws(String code, byte[]... images) {
    runtime.when(
        code, cell -> Arrays.stream(images).forEach(image -> cell.chart("a chart", image)));
  }

  private Assistant seeing(Provider provider) {
    return assistant(provider, interpreter().sendImages(true));
  }

  private static ImageContent inline(byte[] png) {
    return ImageContent.from(Base64.getEncoder().encodeToString(png), "image/png");
  }

  @ParameterizedTest
  @MethodSource("everyClient")
  void should_show_the_charts_of_parallel_calls_where_the_provider_takes_them(
      Provider provider, Mode mode) {
    draws("two", CHART, WIDE);
    draws("one", image("png", 10, 10));
    Assistant assistant = seeing(provider);

    server.willRun("two", "one");
    mode.ask(assistant, "Plot");
    mode.ask(assistant, "Thanks");

    assertThat(server.requests.subList(1, 3))
        .allSatisfy(
            request -> {
              assertThat(request.imageSizes())
                  .containsExactly(
                      new Dimension(64, 48), new Dimension(2000, 20), new Dimension(10, 10));
              assertThat(request.all("image"))
                  .extracting(Part::role)
                  .containsOnly(provider == Provider.ANTHROPIC ? "tool" : "user");
            });
  }

  @ParameterizedTest
  @EnumSource(names = {"OPEN_AI", "OLLAMA"})
  void should_fail_there_without_attach_to(Provider provider) {
    draws("plot", CHART);
    Assistant assistant = service(provider).tools(interpreter().sendImages(true).build()).build();

    assertThatThrownBy(() -> run(assistant, "plot")).hasMessageContaining("tool result");
  }

  @Test
  void should_not_have_open_ai_shrink_a_chart_or_an_attachment_to_low_detail() {
    draws("plot", CHART);

    server.willRun("plot");
    ask(seeing(Provider.OPEN_AI), "Look", Attachment.of("a.png", CHART));

    assertThat(server.last().json.split("\"detail\":\"auto\"", -1)).hasSize(3);
  }

  @Test
  void should_compress_a_chart_that_has_too_many_bytes() {
    BufferedImage noise = new BufferedImage(1200, 1200, BufferedImage.TYPE_INT_RGB);
    noise.setRGB(0, 0, 1200, 1200, new Random(1).ints(1200 * 1200).toArray(), 0, 1200);
    byte[] png = encode(noise, "png");
    assertThat(png).hasSizeGreaterThan(4_000_000);
    draws("plot", png);

    run(seeing(Provider.ANTHROPIC), "plot");

    assertThat(server.last().imageSizes()).containsExactly(new Dimension(1200, 1200));
    assertThat(server.last().all("image")).extracting(Part::label).containsExactly("image/jpeg");
  }

  @Test
  void should_correct_a_wrong_type_and_say_which_images_are_left_out() {
    byte[] cutShort = Arrays.copyOf(CHART, 50);
    draws("plot", cutShort, image("jpeg", 8, 8), image("gif", 9, 9), new byte[] {1}, CHART);

    String result = run(seeing(Provider.ANTHROPIC), "plot").get(0);

    assertThat(result)
        .contains("Image 1 is damaged", "Image 4 is damaged", "the first 4 of these 5");
    assertThat(server.last().all("image"))
        .extracting(Part::label)
        .containsExactly("image/jpeg", "image/png");
  }

  @Test
  void should_show_only_the_newest_20_and_keep_a_users_picture_within_the_limit_for_many() {
    draws("plot", CHART, CHART, CHART, CHART);
    Assistant assistant = seeing(Provider.ANTHROPIC);
    ask(assistant, "Look", inline(image("png", 3000, 30)));
    assertThat(server.last().imageSizes()).containsExactly(new Dimension(3000, 30));

    List<String> results = run(assistant, Collections.nCopies(26, "plot").toArray(String[]::new));

    assertThat(server.last().imageSizes()).hasSize(21).startsWith(new Dimension(2000, 20));
    assertThat(results.get(20)).endsWith("no longer shown to you: 4]");
    assertThat(results.get(21)).doesNotContain("no longer");
  }

  @Test
  void should_shrink_a_users_picture_for_the_provider_and_not_for_the_workspace() {
    Assistant bare = service(Provider.ANTHROPIC).build();
    assertThatThrownBy(() -> bare.chat("bob", "Look", List.of(inline(WIDE))))
        .hasMessageContaining("too many pixels");

    ask(
        seeing(Provider.ANTHROPIC),
        "Look",
        inline(WIDE),
        Attachment.of("b.png", Arrays.copyOf(CHART, 50)));

    assertThat(server.last().imageSizes()).containsExactly(new Dimension(2000, 20));
    assertThat(sandboxes.get(ALICE).files().read("image.png")).isEqualTo(WIDE);
    assertThat(sandboxes.get(ALICE).files().read("b.png")).hasSize(50);
  }

  @Test
  void should_not_take_a_message_that_a_transformer_adds_for_a_sign_of_failure() {
    draws("plot", CHART);
    UnaryOperator<ChatRequest> remind =
        request -> {
          List<ChatMessage> messages = new ArrayList<>(request.messages());
          messages.add(UserMessage.from("Be brief"));
          return request.toBuilder().messages(messages).build();
        };
    Assistant assistant =
        interpreter()
            .sendImages(true)
            .build()
            .attachTo(service(Provider.OPEN_AI))
            .chatRequestTransformer(remind)
            .build();

    server.willRun("plot");
    ask(assistant, "Look", inline(CHART));

    assertThat(server.requests)
        .extracting(request -> request.all("image").size())
        .containsExactly(1, 2);
  }

  @ParameterizedTest
  @EnumSource
  void should_go_on_after_a_model_has_refused_a_chart_or_a_users_picture(Provider provider) {
    draws("plot", CHART);
    Assistant assistant = seeing(provider);
    server.alsoRefuses = request -> !request.all("image").isEmpty();

    assertThatThrownBy(() -> run(assistant, "plot")).hasMessageContaining("refused");
    assertThat(ask(assistant, "Hello?")).isEqualTo("done");
    assertThatThrownBy(() -> ask(assistant, "Look", inline(CHART))).hasMessageContaining("refused");
    assertThat(ask(assistant, "Hello?")).isEqualTo("done");

    assertThat(server.last().json).contains("no longer shown", "uploaded file: image.png");
  }
}
