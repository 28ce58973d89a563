package dev.langchain4j.sandbox.samples.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.SandboxRegistry;
import dev.langchain4j.sandbox.samples.Saved;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BrowserIT {
  private static final String MARKUP = "<img src=x onerror=document.title='ran'>";

  @TempDir static Path folder;
  private static SandboxRegistry sandboxes;
  private static ChatServer server;
  private static Browser browser;

  @BeforeAll
  static void start() throws IOException {
    sandboxes = Machine.sandboxes();
    server = new ChatServer(sandboxes, new TypedCodeModel(), 0);
    browser = new Browser(folder.resolve("first"), server.address());
  }

  @AfterAll
  static void stop() throws Exception {
    for (AutoCloseable started : new AutoCloseable[] {browser, server, sandboxes}) {
      if (started != null) {
        started.close();
      }
    }
  }

  @BeforeEach
  void startAConversation() {
    browser.resize(1200, 1000);
    browser.driver.get(server.address().toString());
    browser.sees("#model", "scripted");
    browser.driver.executeScript("localStorage.clear()");
    browser.driver.navigate().refresh();
    browser.sees("#model", "The model is scripted");
  }

  @Test
  void should_chart_an_upload_and_show_it_after_a_reload_but_not_to_another_browser()
      throws IOException {
    String csv = "month,units,price\nJan,30,40\nFeb,42,40\nMar,35,45\nApr,51,45\nApr,9,50\n";
    browser.upload(Files.writeString(folder.resolve("orders.csv"), csv));
    browser.run(
        """
        import pandas as pd
        orders = pd.read_csv("orders.csv").eval("revenue = units * price")
        monthly = orders.groupby("month", sort=False)[["revenue"]].sum()
        monthly.to_csv("report.csv")
        monthly.plot.bar(title="Revenue by month", rot=0, legend=False, figsize=(7, 2.4))
        monthly.T\
        """);
    browser.sees("#files", "report.csv");

    browser.driver.navigate().refresh();

    browser.sees(".outputs table", "1200 1680 1575 2745");
    browser.sees(".assistant", "(scripted) A real model");
    assertThat(browser.last(".outputs img").getDomProperty("naturalWidth"))
        .asInt()
        .isGreaterThan(300);
    assertThat(browser.download("#files a[href$='report.csv']", "report.csv"))
        .hasContent("month,revenue\nJan,1200\nFeb,1680\nMar,1575\nApr,2745");
    Saved.assertNotebook(browser.download("#notebook", "conversation.ipynb"), 1, 1);
    browser.click("#message");
    browser.screenshot("desktop");
    browser.resize(390, 844);
    browser.screenshot("phone");
    assertThat(browser.driver.executeScript("return document.documentElement.scrollWidth"))
        .isEqualTo(390L);
    browser.click("#menu");
    browser.sees("#files", "report.csv");
    browser.screenshot("phone-menu");

    try (Browser other = new Browser(folder.resolve("second"), server.address())) {
      other.sees("#model", "scripted");
      other.screenshot("welcome");
      assertThat(other.all("#thread *, #conversations *, #files *")).isEmpty();
      other.run("import os; print(os.listdir(), 'orders' in globals())");
      other.sees(".stdout", "[] False");
      other.click("#new");
      other.click("#example");
      other.sees("#files", "savings.csv");
      other.sees(".outputs table", "2030 1311");
    }
  }

  @Test
  void should_show_live_output_and_stop_the_cell_keeping_its_variables() {
    browser.send("import time; kept = 6 * 7; print('working', flush=True); time.sleep(600)");
    browser.sees(".stdout", "working");
    browser.driver.navigate().refresh();
    browser.sees(".stdout", "working");
    browser.sees(".status", "running");

    browser.click("#stop");

    browser.sees(".status", "interrupted");
    browser.sees("p.note", "Stopped.");
    browser.run("print(f'{{kept}} is {kept}')");
    browser.sees(".stdout", "{kept} is 42");
  }

  @Test
  void should_run_only_the_code_that_the_user_approves() throws IOException {
    browser.click("#approval");
    browser.send("denied = 1");
    browser.click(".deny");
    browser.sees("p.note", "the user declined");
    browser.driver.navigate().refresh();
    browser.sees(".assistant", "here.");
    browser.send("stopped = 1");
    browser.last(".approve");
    browser.click("#stop");
    browser.sees("p.note", "Stopped.");

    browser.send("print([name for name in ('denied', 'stopped') if name in globals()], 6 * 7)");
    browser.sees(".status", "waiting");
    assertThat(browser.all(".stdout")).isEmpty();
    browser.screenshot("approval");
    browser.click(".approve");

    browser.sees(".stdout", "[] 42");
    assertThat(browser.all(".approve")).isEmpty();
  }

  @Test
  void should_keep_markup_as_text_or_in_a_sandboxed_frame_in_the_page_and_its_export()
      throws IOException {
    browser.resize(1200, 1600); // WebDriver reads no text that has scrolled away.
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
    for (String place : new String[] {".code", ".stdout", ".error", "th", "td", "p.note"}) {
      browser.sees(place, MARKUP);
    }
    assertThat(browser.all("img")).isEmpty();
    assertThat(browser.driver.getTitle()).isEqualTo(title);
    assertThat(browser.last("iframe").getDomAttribute("sandbox")).isEmpty();
    browser.driver.switchTo().frame(browser.last("iframe"));
    browser.sees("p", "framed");
    assertThat(browser.last("body").getText()).doesNotContain("ran");
    browser.driver.switchTo().defaultContent();
  }

  @Test
  void should_switch_between_conversations_and_delete_one() {
    browser.run("secret = 'first'; print(secret)");
    browser.click("#new");
    browser.run("print('secret' in globals())");
    browser.sees(".stdout", "False");
    int live = sandboxes.list().size();

    browser.click("#delete");
    browser.driver.switchTo().alert().accept();

    browser.sees("#conversations button:first-child", "secret = 'first'");
    assertThat(sandboxes.list()).hasSize(live - 1);
    browser.click("#conversations button:first-child");
    browser.sees(".stdout", "first");
  }
}
