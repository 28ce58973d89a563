package dev.langchain4j.sandbox.samples.page;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Optional;
import org.commonmark.parser.Parser;
import org.commonmark.renderer.html.HtmlRenderer;
import org.jsoup.Jsoup;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MarkdownTest {
  private static final Markdown.OwnFiles FILES =
      new Markdown.OwnFiles() {
        @Override
        public Optional<String> picture(String address) {
          return Optional.of("/shown").filter(shown -> address.equals("chart"));
        }

        @Override
        public Optional<String> download(String address) {
          return Optional.of("/saved").filter(saved -> address.equals("report"));
        }
      };

  /** As a notebook's viewer that trusts its cells would show it. */
  private static String viewed(Markdown markdown) {
    return HtmlRenderer.builder().build().render(Parser.builder().build().parse(markdown.source()));
  }

  @Test
  void should_show_own_pictures_and_only_link_to_others() {
    String answer = "![a](chart) ![b](report) ![c](https://example.com/c.png) [**d**](other)";

    assertThat(Markdown.parse(answer, FILES).html())
        .isEqualToIgnoringWhitespace(
            """
            <p><img src="/shown" alt="a" /> <a href="/saved" download="">b</a>
            <a href="https://example.com/c.png" %s>c</a> <strong>d</strong></p>
            """
                .formatted("target=\"_blank\" rel=\"noopener noreferrer\""));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "<script>alert(1)</script>",
        "a <img src=x onerror=alert(1)> b",
        "| a |\n|---|\n| <img src=x> |",
        "[a](javascript:alert(1)) [b](JaVa&#83;cript:alert(1)) <javascript:alert(1)>",
        "[a](data:text/html,x) ![b](data:image/svg+xml,x) [c](//example.com) [d](/stop)",
        "![a][b]\n\n[b]: file:///etc/passwd",
        "[![a](x)](y) ![![a](x)](y)",
        "\\![a\\](x) &lt;img src=x&gt;",
        "```\n~~~\n````\n<img src=x>",
      })
  void should_let_no_markup_or_other_address_into_a_page_or_a_notebook(String text) {
    for (Markdown markdown : new Markdown[] {Markdown.parse(text, FILES), Markdown.quote(text)}) {
      assertThat(Jsoup.parse(markdown.html() + viewed(markdown)).select("script, img, a"))
          .isEmpty();
    }
  }

  @Test
  void should_not_turn_a_link_after_an_exclamation_mark_into_a_picture() {
    Markdown markdown = Markdown.parse("Look!![a](https://example.com/a.png)", FILES);

    assertThat(viewed(markdown)).contains("Look!<a ").doesNotContain("<img");
  }

  @Test
  void should_quote_a_question_as_it_was_typed() {
    assertThat(Jsoup.parse(viewed(Markdown.quote("# 2 * 3 * 4 <b>"))).text())
        .isEqualTo("# 2 * 3 * 4 <b>");
    assertThat(viewed(Markdown.quote("if a:\n    b"))).contains("<code>if a:\n    b\n</code>");
  }

  @Test
  void should_show_an_answer_however_deeply_it_is_nested() {
    String nested = "> ".repeat(5000) + "*a ".repeat(5000) + "end" + " a*".repeat(5000);

    assertThat(Markdown.parse(nested, FILES).html()).contains("end");
  }
}
