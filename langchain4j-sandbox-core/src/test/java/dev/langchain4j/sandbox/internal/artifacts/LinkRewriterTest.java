package dev.langchain4j.sandbox.internal.artifacts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.langchain4j.sandbox.Artifact;
import dev.langchain4j.sandbox.SandboxException;
import dev.langchain4j.sandbox.SandboxException.Reason;
import dev.langchain4j.sandbox.internal.Failures;
import dev.langchain4j.sandbox.internal.WorkspacePaths;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.commonmark.parser.Parser;
import org.commonmark.renderer.html.HtmlRenderer;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Element;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class LinkRewriterTest {
  private static final Map<String, String> IDS =
      Map.of(
          "r.xlsx", "R",
          "out/c.png", "C",
          "my report (1).csv", "M",
          "Größe+€.csv", "G",
          "50%25.csv", "P",
          "R&D #1.csv", "D",
          "a[1]_*.csv", "B");

  private final List<String> kept = new ArrayList<>();

  private Artifact keep(String path) {
    kept.add(path);
    if (path.equals("down.csv")) {
      throw new SandboxException(Reason.IO, "no store at /private/folder");
    }
    String id = IDS.get(WorkspacePaths.normalizeEntry(path));
    if (id == null) {
      throw Failures.noSuchFile(path);
    }
    return new ArtifactRecord(id, ArtifactRecord.nameOf(path), 0, InputStream::nullInputStream);
  }

  private LinkRewriter rewriter(Function<Artifact, String> address) {
    return new LinkRewriter(new LinkResolver(this::keep, address));
  }

  private LinkRewriter rewriter() {
    return rewriter(artifact -> "/f/" + artifact.id());
  }

  private static String join(LinkRewriter rewriter, String... pieces) {
    return Stream.of(pieces).map(rewriter::append).collect(Collectors.joining())
        + rewriter.finish();
  }

  private String rewrite(String... pieces) {
    return join(rewriter(), pieces);
  }

  private static String html(String markdown) {
    return HtmlRenderer.builder().build().render(Parser.builder().build().parse(markdown));
  }

  static Stream<Arguments> links() {
    return Stream.of(
        arguments("See [it](sandbox:/mnt/data/r.xlsx).", "See [it](/f/R)."),
        arguments("[a](sandbox:///workspace/r.xlsx) [b](SANDBOX:r.xlsx)", "[a](/f/R) [b](/f/R)"),
        arguments("[a](/mnt/data/r.xlsx) [b](./r.xlsx)", "[a](/f/R) [b](/f/R)"),
        arguments("[a](file:///workspace/r.xlsx#page=2)", "[a](/f/R)"),
        arguments("![a `]` b](out/c.png 'T')", "![a `]` b](/f/C 'T')"),
        arguments("[a](r.xlsx \"x) \\\" y\")", "[a](/f/R \"x) \\\" y\")"),
        arguments("[a](r.xlsx (title))", "[a](/f/R)"),
        arguments("[a\nb](\n r.xlsx )", "[a\nb](/f/R)"),
        arguments("[![a](out/c.png)](r.xlsx)", "[![a](/f/C)](/f/R)"),
        arguments("[![a](out/c.png)](https://e.org)", "[![a](/f/C)](https://e.org)"),
        arguments("![a](r.xlsx) [](r.xlsx)", "[a](/f/R) [r.xlsx](/f/R)"),
        arguments("[sandbox:/r.xlsx](sandbox:/r.xlsx)", "[sandbox:/r.xlsx](/f/R)"),
        arguments("[a](sandbox:/mnt/data/my report (1).csv)", "[a](/f/M)"),
        arguments("[a](<my report (1).csv>) [b](my%20report%20\\(1\\).csv)", "[a](/f/M) [b](/f/M)"),
        arguments("[a](Gr%C3%B6%C3%9Fe+%E2%82%AC.csv) [b](Größe+€.csv)", "[a](/f/G) [b](/f/G)"),
        arguments("[a](50%25.csv) [b](50%2525.csv)", "[a](/f/P) [b](/f/P)"),
        arguments("[a](R&amp;D #1.csv) [b](R&D%20%231.csv)", "[a](/f/D) [b](/f/D)"),
        arguments("<sandbox:/a[1]_*.csv>", "[a\\[1\\]\\_\\_.csv](/f/B)"),
        arguments("It is at **sandbox:/mnt/data/r.xlsx**.", "It is at **[r.xlsx](/f/R)**."),
        arguments("<img src=\"sandbox:/out/c.png\">", "<img src=\"/f/C\">"),
        arguments(
            "[a][1] [b]\r\n\r\n[1]: <r.xlsx> \"T\"\r\n[b]:\r\n  sandbox:/out/c.png",
            "[a][1] [b]\r\n\r\n[1]: /f/R \"T\"\r\n[b]: /f/C"),
        arguments(
            "1. Files:\n    - [a](r.xlsx)\n\n      [b](r.xlsx)",
            "1. Files:\n    - [a](/f/R)\n\n      [b](/f/R)"),
        arguments("| a |\n|---|\n| [a](r.xlsx) |", "| a |\n|---|\n| [a](/f/R) |"),
        arguments("A ` alone\n\n[a](r.xlsx) `", "A ` alone\n\n[a](/f/R) `"),
        arguments("> ```\n> x\n[a](r.xlsx)", "> ```\n> x\n[a](/f/R)"),
        arguments("[**The** plan](sandbox:/mnt/data/no.pdf)", "The plan (no.pdf is not available)"),
        arguments(
            "![](no%20such.png) [`no.csv`](no.csv)",
            "no such.png (not available) no.csv (not available)"),
        arguments(
            "[a](sandbox:/../../up.txt) [b](sandbox:/)",
            "a (up.txt is not available) b (the file is not available)"),
        arguments("[a](down.csv)", "a (down.csv is not available now)"),
        arguments("[1]: no.csv\n[2]: r.xlsx", "1 (no.csv is not available)\n\n[2]: /f/R"));
  }

  @ParameterizedTest
  @MethodSource("links")
  void should_rewrite(String answer, String expected) {
    assertThat(rewrite(answer)).isEqualTo(expected);
    assertSameAtEverySplit(answer);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "[a](https://e.org/r.xlsx?u=sandbox:/r.xlsx) [b](mailto:a@e.org) [c](#top) [d](/f/R) [e]()",
        "[a](//e.org/r.xlsx) [b](www.e.org) <https://e.org> https://e.org/sandbox:/r.xlsx",
        "rows[0](x), [1](see table 2), \\[a](r.xlsx), the sandbox: r.xlsx",
        "`[a](r.xlsx)` ``a ` [a](sandbox:/r.xlsx)`` `a\n[a](r.xlsx)`",
        "```md\n[a](r.xlsx)\n~~~\n``\n[a](r.xlsx)\n```",
        "````\n```\n[a](r.xlsx)\n```\n````",
        "~~~\r\n[a](r.xlsx)",
        "Code:\n\n    [a](r.xlsx)\n\n\t[a](r.xlsx)",
        "- a\n\n  ```\n  [a](r.xlsx)\n  ```\n\n      [a](r.xlsx)",
        "> ```\n> [a](r.xlsx)\n> ```",
        "[^1]: r.xlsx\n\n[1]: https://e.org 'T'\n\nText\n[Source]: r.xlsx"
      })
  void should_leave_alone(String answer) {
    assertThat(rewrite(answer)).isEqualTo(answer);
    assertSameAtEverySplit(answer);
  }

  private void assertSameAtEverySplit(String answer) {
    String whole = rewrite(answer);
    LinkRewriter rewriter = rewriter();
    assertThat(join(rewriter, answer.split(""))).as("by characters: %s", answer).isEqualTo(whole);
    for (int at = 0; at <= answer.length(); at++) {
      assertThat(join(rewriter, answer.substring(0, at), answer.substring(at)))
          .as("split at %d: %s", at, answer)
          .isEqualTo(whole);
    }
  }

  private static String pick(Random random, int most, String... parts) {
    return IntStream.range(0, random.nextInt(most + 1))
        .mapToObj(i -> parts[random.nextInt(parts.length)])
        .collect(Collectors.joining());
  }

  @Test
  void should_give_the_same_text_wherever_a_random_answer_is_split() {
    String[] parts =
        "[;];(;);![;](;]: ;<;>;`;``;```;~~~;\\;\";';=\"; ;    ;\t;\n;\n\n;\r\n;- ;1. ;# ;.;a;😀;sandbox:/;r.xlsx;no.csv;[a](r.xlsx);![b](out/c.png);[c]: r.xlsx"
            .split(";");
    Random random = new Random(16);
    int changed = 0;
    for (int i = 0; i < 400; i++) {
      String answer = pick(random, 24, parts);
      assertSameAtEverySplit(answer);
      changed += rewrite(answer).equals(answer) ? 0 : 1;
    }
    assertThat(changed).isGreaterThan(100);
  }

  /** CommonMark's parser decides what is code. Only the links outside it may change. */
  @Test
  void should_agree_with_commonmark_on_what_is_code() {
    Random random = new Random(16);
    for (int i = 0; i < Integer.getInteger("n", 1500); i++) {
      StringBuilder answer = new StringBuilder();
      for (int line = 0; line < 6; line++) {
        String other =
            pick(random, 1, "~~~", "~~~~", "~~~ md", "---", "# [a](r.xlsx)", "`[a](r.xlsx)`");
        answer
            .append(pick(random, 2, "- ", "1. ", "2. ", "> ", "  ", "   ", "    ", "\t"))
            .append(other.isEmpty() && random.nextInt(4) > 0 ? "[a](r.xlsx)" : other)
            .append('\n');
      }

      assertThat(html(rewrite(answer.toString())))
          .as("%s", answer)
          .isEqualTo(html(answer.toString()).replace("href=\"r.xlsx\"", "href=\"/f/R\""));
    }
  }

  @Test
  void should_pass_prose_on_at_once_and_hold_back_a_bounded_amount() {
    LinkRewriter rewriter = rewriter();
    assertThat(rewriter.append("Take [1] and ")).isEqualTo("Take [1] and ");
    assertThat(rewriter.append("[the report](r.xl")).isEmpty();
    assertThat(rewriter.append("sx) now")).isEqualTo("[the report](/f/R) now");

    for (String opening : List.of("[", "[a](", "`", "\n```", "<sandbox:", "\n[a]: ")) {
      String text = opening + "x".repeat(3 * Lookahead.WINDOW);
      assertThat(rewriter().append(text).length()).isGreaterThan(text.length() - 2048);
      assertThat(rewrite(text.split("(?<=\\G.{100})"))).isEqualTo(text);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"[", "![a", "[a](", "(", "`a``", "> ", "- ", "\\", "[`", "_ "})
  void should_copy_a_long_run_of_markup(String part) {
    String answer = part.repeat(2500);

    assertThat(rewrite(answer)).isEqualTo(answer);
  }

  @Test
  void should_keep_each_file_once_and_only_so_many() {
    String answer =
        "[a](r.xlsx) [b](sandbox:/r.xlsx) "
            + IntStream.range(0, 300)
                .mapToObj("[a](%d.csv)"::formatted)
                .collect(Collectors.joining());

    assertThat(rewrite(answer))
        .endsWith("a (299.csv is over the limit of 200 links in one answer)");
    assertThat(kept).hasSize(200).doesNotHaveDuplicates();
  }

  @Test
  void should_not_let_an_address_end_its_link() {
    String address = "/f/a b)\n\n<i>\"`\\|ü?x=1&y=%20";
    String answer =
        "[a](r.xlsx) <sandbox:r.xlsx> <a href='sandbox:r.xlsx'>a</a> [b]\n\n[b]: r.xlsx";

    Element page = Jsoup.parse(html(join(rewriter(artifact -> address), answer))).body();

    assertThat(page.select("a").eachAttr("href"))
        .hasSize(4)
        .containsOnly("/f/a%20b%29%0A%0A%3Ci%3E%22%60%5C%7C%C3%BC?x=1&y=%20");
    assertThat(page.text()).isEqualTo("a r.xlsx a b");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "[# a](no.csv)",
        "[1. a](no.csv)",
        "[~~~](no.csv)",
        "[<b>a</b> _b_ [c]](no.csv)",
        "[a](sandbox:/%5Bb%5D(e.org)%0A%0A%23%20%60c%60.csv)",
        "<sandbox:/- __a__.csv>"
      })
  void should_make_plain_text_of_a_link_to_nothing(String answer) {
    assertThat(html(rewrite(answer))).matches("<p>[^<>]*not available\\)</p>\n");
  }
}
