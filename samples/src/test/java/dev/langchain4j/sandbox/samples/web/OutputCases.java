package dev.langchain4j.sandbox.samples.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.model.chat.response.StreamingChatResponseHandler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.WebElement;

/** How answers and outputs are shown. They run in {@link BrowserIT}, to share its browser. */
abstract class OutputCases extends Site {
  private static final String MARKUP = "<img src=x onerror=document.title='ran'>";

  @Test
  void should_draw_plotly_charts_and_html_in_frames_that_reach_neither_page_nor_network()
      throws Exception {
    try (ConnectionCounter network = new ConnectionCounter()) {
      browser.run(
          """
          import plotly.express as px
          url = "%s"
          class Page:
              def _repr_html_(self):
                  return f'''<p>framed</p><img src={url}><LINK/rel=preconnect href={url}>
                      <iframe src={url}></iframe><script>fetch("{url}")</script>'''
          display(Page())
          px.bar(x=['a','b'], y=[3,1]).show()
          px.bar(y=[1,2,3], title='</script>').add_layout_image(source=url, sizex=1, sizey=1)\
          """
              .formatted(network.address()));

      assertChartsAreDrawnApart(network.address());
      browser.screenshot("plotly");
      Path page = browser.download("#page", "conversation.html");
      assertThat(Files.size(page)).as("holds plotly.js once").isLessThan(9_000_000);
      browser.driver.get(page.toUri().toString());
      assertChartsAreDrawnApart(network.address());
      browser.screenshot("plotly-export");

      assertThat(network.connections).hasValue(0);
      browser.driver.executeScript("location = arguments[0]", network.address());
      browser.until("the counter hears the browser", () -> network.connections.get() > 0);
    }
  }

  private static void assertChartsAreDrawnApart(String address) {
    browser.sees("section", "This output has scripts, which are not run.");
    List<WebElement> frames = browser.all("iframe");
    assertThat(frames).hasSize(3);
    browser.findsInFrame(frames.get(0), "return document.querySelector('p')?.innerText", "framed");
    String bars =
        "return document.querySelectorAll('.bars .point').length || document.body.innerText";
    browser.findsInFrame(frames.get(1), bars, 2L);
    browser.findsInFrame(frames.get(2), bars, 3L);
    String attempts =
        """
        const script = document.createElement("script");
        script.textContent = "window.ran = true";
        document.body.append(script);
        const tries = [() => parent.document, () => localStorage, () => fetch("%s")];
        return Promise.all(tries.map(async (it) => it()).map((it) => it.catch((e) => e.name)))
            .then((names) => [...names, "ran" in window]);
        """;
    browser.findsInFrame(
        frames.get(2),
        attempts.formatted(address),
        List.of("SecurityError", "SecurityError", "TypeError", false));
  }

  @Test
  void should_scroll_wide_text_and_show_tables_as_pandas_does_with_their_cuts() throws Exception {
    browser.run(
        """
        import pandas as pd
        print(pd.DataFrame({f"measurement_{n}": [n] for n in range(12)}))
        wide = pd.DataFrame(1, range(5000), [f"c{n}" for n in range(297)])
        pd.DataFrame({"sum": 0.1 + 0.2, "up": float("inf"), "none": float("nan")}, wide.index).join(wide)\
        """);

    assertWideOutputsAreReadable();
    browser.screenshot("tables");
    browser.driver.get(browser.download("#page", "conversation.html").toUri().toString());
    assertWideOutputsAreReadable();
  }

  private static void assertWideOutputsAreReadable() {
    browser.finds(".stdout", "it.scrollWidth > it.clientWidth && it.clientHeight < 60");
    browser.finds(".stdout", "(it.scrollLeft = 100, it.scrollLeft === 100)");
    browser.finds(
        ".table", "it.querySelector('td').parentNode.innerText.startsWith('0.3\\tinf\\tNaN')");
    browser.sees(".table + p", "the first 25 of 5,000 rows and the first 200 of 300 columns");
    browser.finds("html", "it.scrollWidth <= innerWidth");
  }

  @Test
  void should_stream_an_answer_as_markdown_with_nothing_active_in_it() throws Exception {
    try (ConnectionCounter network = new ConnectionCounter()) {
      browser.send(PuppetModel.WAIT);
      StreamingChatResponseHandler reply = model.nextReply();
      String start = "## Revenue\n\n**April** was the best month.\n\n";
      String rest =
          """
          | Month | Revenue |
          |---|--:|
          | March | 1,575 |
          | April | 2,745 |

          - Prices rose, in `orders.csv`.
          - See [the report](sandbox:/mnt/data/none.xlsx) and ![this picture](%s).

          ```python
          orders.groupby("month").sum()
          ```

          %s [Click](javascript:document.title='ran')\
          """
              .formatted(network.address(), MARKUP);

      PuppetModel.stream(reply, start);
      browser.sees(".assistant strong", "April");
      PuppetModel.stream(reply, rest);
      PuppetModel.complete(reply, AiMessage.from(start + rest));

      browser.sees(".assistant", MARKUP + " Click");
      browser.sees(".assistant td", "2,745");
      assertThat(browser.all(".assistant, .assistant h2")).hasSize(2);
      assertThat(browser.all("img")).isEmpty();
      assertThat(browser.all(".assistant a"))
          .map(WebElement::getText)
          .containsExactly("this picture");
      assertThat(network.connections).hasValue(0);
      browser.resize(390, 844);
      browser.send(PuppetModel.WAIT + " again");
      model.nextReply();
      browser.screenshot("phone-markdown");
    }
  }

  @Test
  void should_keep_markup_as_text_or_in_a_sandboxed_frame_in_the_page_and_its_export()
      throws IOException {
    browser.upload(Files.writeString(folder.resolve(MARKUP + ".csv"), "a"));
    browser.run(
        """
        markup = "%s"
        import pandas as pd
        class Rich:
            def _repr_html_(self):
                return '"></iframe><p>framed</p><script>document.body.append("ran")</script>'
        print(markup)
        display(pd.DataFrame({markup: [markup]}), Rich())
        open("made " + markup, "w").close()
        raise ValueError(markup)\
        """
            .formatted(MARKUP));

    browser.sees("#files", "made " + MARKUP);
    browser.sees("#conversations [aria-current=true]", MARKUP);
    assertMarkupIsInert("Sandbox chat");
    browser.driver.get(browser.download("#page", "conversation.html").toUri().toString());
    assertMarkupIsInert("Conversation");
    browser.screenshot("export");
  }

  private static void assertMarkupIsInert(String title) {
    for (String place :
        new String[] {".code", ".stdout", ".error", "th", "td", "#thread > .note, body > .note"}) {
      browser.sees(place, MARKUP);
    }
    assertThat(browser.all("img")).isEmpty();
    assertThat(browser.driver.getTitle()).isEqualTo(title);
    assertThat(browser.last("iframe").getDomAttribute("sandbox")).isEmpty();
    browser.findsInFrame(
        browser.last("iframe"), "return document.body.innerText.trim().endsWith('framed')", true);
  }
}
