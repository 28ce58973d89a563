package dev.langchain4j.sandbox.samples.web;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.langchain4j.model.chat.response.StreamingChatResponseHandler;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.SandboxFiles;
import dev.langchain4j.sandbox.samples.Saved;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.WebElement;

class BrowserIT extends OutputCases {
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
    browser.finds(".outputs img", "it.naturalWidth > 300");
    browser.finds(".assistant img", "it.naturalWidth > 300");
    assertThat(browser.download("#files a[href$='report.csv']", "report.csv"))
        .hasContent("month,revenue\nJan,1200\nFeb,1680\nMar,1575\nApr,2745");
    Path notebook = browser.download("#notebook", "conversation.ipynb");
    Saved.assertNotebook(notebook, 1, 1);
    JsonNode cells = new ObjectMapper().readTree(notebook.toFile()).path("cells");
    assertThat(cells.findValuesAsText("cell_type"))
        .containsExactly("raw", "markdown", "code", "markdown");
    assertThat(cells.path(1).path("source").asText()).contains("> monthly.T");
    assertThat(cells.path(3).path("source").asText())
        .contains("A real model", "![chart](data:image/png;base64,", "report.csv")
        .doesNotContain("/conversations/");
    browser.resize(1200, 1100);
    browser.click("#message");
    browser.screenshot("desktop");
    browser.resize(390, 844);
    browser.screenshot("phone");
    assertThat(browser.driver.executeScript("return document.documentElement.scrollWidth"))
        .isEqualTo(390L);
    browser.click("#menu");
    browser.sees("#files", "report.csv");
    browser.screenshot("phone-menu");

    visitAsSomeoneNew();
    browser.screenshot("welcome");
    assertThat(browser.all("#thread *, #conversations *, #files *")).isEmpty();
    browser.click("#example");
    browser.sees(".outputs table", "2030 1311");
    browser.run("import os; print(os.listdir(), 'orders' in globals())");
    browser.sees(".stdout", "['savings.csv'] False");
  }

  @Test
  void should_finish_uploads_in_their_own_conversation_though_some_are_refused() throws Exception {
    browser.run("import os; os.mkdir('taken.bin')");
    browser.network(true, 100_000);

    browser.attach(
        file("a.bin", 3 << 20),
        file("huge.bin", FileRoutes.MAX_UPLOAD_BYTES + 1),
        file("b.bin", 3 << 20),
        file("taken.bin", 3 << 20),
        file("c.bin", 3 << 20));
    browser.finds(".uploads li:first-child progress", "it.value > 0 && it.value < 1");
    browser.screenshot("uploads");
    browser.click("#new");
    browser.network(true, -1);

    browser.run("print('no upload comes here')");
    browser.click("#conversations button:last-child");
    browser.sees("#files", "c.bin");
    assertThat(browser.all("#files a"))
        .map(WebElement::getText)
        .containsExactly("a.bin", "b.bin", "c.bin");
    browser.sees(".uploads li:first-child", "over the limit of 20 MiB");
    browser.sees(".uploads li:nth-child(2) .refused", "taken.bin");
    browser.click("#conversations button:first-child");
    browser.run("import os; print(os.listdir())");
    browser.sees(".stdout", "[]");
  }

  private static Path file(String name, int size) throws IOException {
    return Files.write(folder.resolve(name), new byte[size]);
  }

  @Test
  void should_send_a_pasted_file_with_its_message() throws IOException {
    browser.upload(Files.writeString(folder.resolve("pasted.csv"), "another"));
    browser.evaluate(
        "#message",
        """
        (clipboardData => {
          clipboardData.items.add(new File(["6,7"], "pasted.csv"));
          it.dispatchEvent(new ClipboardEvent("paste", {clipboardData}));
        })(new DataTransfer())\
        """);
    browser.sees(".uploads", "pasted.csv");

    browser.run("print(open('pasted-2.csv').read())");

    browser.sees(".stdout", "6,7");
    assertThat(model.lastRequest.messages().toString())
        .containsOnlyOnce("uploaded file: pasted-2.csv");
    assertThat(browser.all(".uploads li")).isEmpty();
  }

  @Test
  void should_reach_every_file_and_give_it_after_expiry_or_say_why_not() throws Exception {
    idleTimeout = Duration.ofMillis(1);
    browser.run("for n in range(250): open(f'f{n:03}.txt', 'w').write(str(n))");
    browser.sees("#more", "50 left");
    browser.screenshot("files");
    browser.click("#more");
    browser.finds("#files", "it.children.length === 250");
    browser.last("#filter").sendKeys("F24");
    browser.finds("#files", "it.children.length === 10");

    ChatMemoryId id = openConversation();
    browser.until(
        "it expires",
        () -> {
          sandboxes.sweep();
          return sandboxes.get(id).journal().toNotebook().contains("The sandbox ended: IDLE");
        });
    assertThat(browser.download("#files a[href$='f249.txt']", "f249.txt")).hasContent("249");

    sandboxes.get(id).reset();
    browser.click("#files a[href$='f248.txt']");
    browser.sees("#problem", "f248.txt is gone");
    browser.until("the list is renewed", () -> browser.all("#files a").isEmpty());
    assertThat(browser.download(".assistant p:nth-child(2) a", "f000.txt")).hasContent("0");
  }

  @Test
  void should_run_once_on_a_double_click_and_follow_long_output_until_the_reader_scrolls() {
    browser.type(
        """
        import os, time
        for step in "abc":
            print(*(f"{step}{n} {'.' * 60}" for n in range(5000 if step == "a" else 50)), sep="\\n", flush=True)
            while not os.path.exists(step): time.sleep(0.02)\
        """);
    String atEnd = "it.scrollTop > 0 && it.scrollHeight - it.scrollTop - it.clientHeight < 2";

    browser.doubleClick("#send", ".stdout");

    SandboxFiles files = sandboxes.get(openConversation()).files();
    browser.finds(".stdout", "it.textContent.includes('a4999') && " + atEnd);
    browser.finds(".outputs", "it.dataset.cut.includes('left out')");
    browser.evaluate(".stdout", "it.scrollTop = 40");
    files.write("a", "");
    browser.finds(".stdout", "it.textContent.includes('b49 ') && it.scrollTop < 1000");
    browser.evaluate(".stdout", "it.scrollTop = it.scrollHeight");
    files.write("b", "");
    files.write("c", "");
    browser.sees(".status", "ok");
    browser.finds(".stdout", "it.textContent.includes('c49 ') && " + atEnd);
    assertThat(browser.all(".user, .cell")).hasSize(2);
  }

  @Test
  void should_stop_a_silent_model_and_drop_its_late_reply() throws Exception {
    browser.send(PuppetModel.WAIT);
    StreamingChatResponseHandler late = model.nextReply();

    browser.click("#stop");

    browser.sees("p.note", "Stopped.");
    browser.send(PuppetModel.WAIT + " again");
    StreamingChatResponseHandler next = model.nextReply();
    PuppetModel.stream(late, "Too late");
    PuppetModel.complete(late, TypedCodeModel.runPython("'too late'"));
    PuppetModel.complete(next, TypedCodeModel.runPython("6 * 7"));
    browser.sees(".assistant", "here.");
    assertThat(browser.text("#thread")).contains("42").doesNotContain("late");
    assertThat(model.lastRequest.messages().toString()).doesNotContain("too late");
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
  void should_run_only_the_code_that_the_user_approves_even_at_the_second_try() throws IOException {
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
    browser.network(false, -1);
    browser.click(".approve");
    browser.sees("#problem", "The server does not answer");
    browser.network(true, -1);
    browser.click(".approve:enabled");

    browser.sees(".stdout", "[] 42");
    assertThat(browser.all(".approve")).isEmpty();
  }

  @Test
  void should_switch_between_conversations_and_delete_one() {
    browser.run("secret = 'first'; print(secret)");
    browser.click("#new");
    browser.run("print('secret' in globals())");
    browser.sees(".stdout", "False");
    ChatMemoryId id = openConversation();

    browser.click("#delete");
    browser.driver.switchTo().alert().accept();

    browser.sees("#conversations button:first-child", "secret = 'first'");
    assertThat(sandboxes.find(id)).isEmpty();
    browser.click("#conversations button:first-child");
    browser.sees(".stdout", "first");
  }
}
