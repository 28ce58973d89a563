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
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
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
        .pollDelay(Duration.ZERO)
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

  /** The last match, once it is shown. WebDriver's own check fails for what has scrolled away. */
  WebElement last(String selector) {
    String script =
        "const it = [...document.querySelectorAll(arguments[0])].at(-1);"
            + " return it?.checkVisibility() ? it : null";
    return (WebElement)
        soon()
            .alias(selector)
            .until(() -> driver.executeScript(script, selector), Objects::nonNull);
  }

  String text(String selector) {
    return evaluate(selector, "it.innerText").toString().replace('\t', ' ');
  }

  void click(String selector) {
    soon().untilAsserted(() -> last(selector).click());
  }

  /** Waits until the last match holds this text. */
  void sees(String selector, String text) {
    soon().untilAsserted(() -> assertThat(text(selector)).contains(text));
  }

  void until(String what, Callable<Boolean> condition) {
    soon().alias(what).until(condition);
  }

  /** Evaluates JavaScript in which {@code it} is the last match. */
  Object evaluate(String selector, String expression) {
    return driver.executeScript("const it = arguments[0]; return " + expression, last(selector));
  }

  /** Waits until JavaScript about the last match, {@code it}, is true. */
  void finds(String selector, String condition) {
    until(selector + ": " + condition, () -> Boolean.TRUE.equals(evaluate(selector, condition)));
  }

  /**
   * Waits until a script in a frame returns this. It enters the frame anew each time, because a
   * frame loads only when it is in view, and then moves to another process.
   */
  void findsInFrame(WebElement frame, String script, Object expected) {
    soon()
        .untilAsserted(
            () -> {
              driver.executeScript("arguments[0].scrollIntoView()", frame);
              try {
                driver.switchTo().frame(frame);
                assertThat(driver.executeScript(script)).isEqualTo(expected);
              } finally {
                driver.switchTo().defaultContent();
              }
            });
  }

  /** {@code uploadRate} is in bytes a second, or -1 for no limit. */
  void network(boolean online, int uploadRate) {
    driver.executeCdpCommand("Network.enable", Map.of());
    driver.executeCdpCommand(
        "Network.emulateNetworkConditions",
        Map.of(
            "offline",
            !online,
            "latency",
            0,
            "downloadThroughput",
            -1,
            "uploadThroughput",
            uploadRate));
  }

  void attach(Path... files) {
    driver
        .findElement(By.id("upload"))
        .sendKeys(Stream.of(files).map(Path::toString).collect(Collectors.joining("\n")));
  }

  void upload(Path file) {
    attach(file);
    sees("#files", file.getFileName().toString());
  }

  void type(String message) {
    last("#send:enabled");
    driver.executeScript("arguments[0].value = arguments[1]", last("#message"), message);
  }

  void send(String message) {
    type(message);
    click("#send");
    sees(".user", message.lines().findFirst().orElseThrow());
  }

  /** Sends a message, and waits for the end of its answer. */
  void run(String message) {
    send(message);
    last("#send:enabled");
  }

  /** Clicks twice in one place, with the second click coming once this is shown. */
  void doubleClick(String selector, String shownBetween) {
    Map<?, ?> box = (Map<?, ?>) evaluate(selector, "it.getBoundingClientRect().toJSON()");
    double x = ((Number) box.get("x")).doubleValue() + 10;
    double y = ((Number) box.get("y")).doubleValue() + 10;
    for (int count = 1; count <= 2; count++) {
      for (String type : List.of("mousePressed", "mouseReleased")) {
        driver.executeCdpCommand(
            "Input.dispatchMouseEvent",
            Map.of("type", type, "x", x, "y", y, "button", "left", "clickCount", count));
      }
      last(shownBetween);
    }
  }

  /** Saves what a link leads to, in place of any earlier download of that name. */
  Path download(String selector, String name) throws IOException {
    Files.deleteIfExists(downloads.resolve(name));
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
