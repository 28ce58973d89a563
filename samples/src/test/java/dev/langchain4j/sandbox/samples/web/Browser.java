package dev.langchain4j.sandbox.samples.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.awaitility.core.ConditionFactory;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** A headless Chromium with a profile of its own, used as a person would use it. */
final class Browser implements AutoCloseable {
  final ChromeDriver driver;
  private final Path downloads;

  Browser(Path folder, URI address) throws IOException {
    downloads = Files.createDirectories(folder.resolve("downloads"));
    ChromeOptions options =
        new ChromeOptions()
            .setBinary(Machine.program("chromium"))
            .addArguments(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--user-data-dir=" + folder.resolve("profile"))
            .setExperimentalOption(
                "prefs", Map.of("download.default_directory", downloads.toString()));
    if (System.getProperty("user.name").equals("root")) {
      options.addArguments("--no-sandbox"); // Chromium does not start as root with it.
    }
    driver =
        new ChromeDriver(
            new ChromeDriverService.Builder()
                .usingDriverExecutable(Machine.program("chromedriver"))
                .build(),
            options);
    resize(1200, 1000);
    driver.get(address.toString());
  }

  private static ConditionFactory soon() {
    return await()
        .atMost(Duration.ofSeconds(60))
        .pollInSameThread()
        .ignoreExceptionsInstanceOf(WebDriverException.class);
  }

  void resize(int width, int height) {
    driver.executeCdpCommand(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", width < 600));
  }

  List<WebElement> all(String selector) {
    return driver.findElements(By.cssSelector(selector));
  }

  /** The last match, once it is shown. */
  WebElement last(String selector) {
    List<WebElement> found =
        soon()
            .alias(selector)
            .until(
                () -> all(selector),
                list -> !list.isEmpty() && list.get(list.size() - 1).isDisplayed());
    return found.get(found.size() - 1);
  }

  void click(String selector) {
    soon().untilAsserted(() -> last(selector).click());
  }

  /** Waits until the last match holds this text. */
  void sees(String selector, String text) {
    soon().untilAsserted(() -> assertThat(last(selector).getText()).contains(text));
  }

  void upload(Path file) {
    driver.findElement(By.id("upload")).sendKeys(file.toString());
    sees("#files", file.getFileName().toString());
  }

  void send(String message) {
    last("#send");
    driver.executeScript("arguments[0].value = arguments[1]", last("#message"), message);
    click("#send");
    sees(".user", message.lines().findFirst().orElseThrow());
  }

  /** Sends a message, and waits for the end of its answer. */
  void run(String message) {
    send(message);
    last("#send");
  }

  Path download(String selector, String name) {
    click(selector);
    return soon().until(() -> downloads.resolve(name), file -> file.toFile().length() > 0);
  }

  /** Leaves a picture in target/screenshots, for a person to look at. */
  void screenshot(String name) throws IOException {
    Path folder = Files.createDirectories(Path.of("target/screenshots"));
    Files.write(folder.resolve(name + ".png"), driver.getScreenshotAs(OutputType.BYTES));
  }

  @Override
  public void close() {
    driver.quit();
  }
}
