package dev.langchain4j.sandbox.samples.web;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.sandbox.Execution;
import dev.langchain4j.sandbox.samples.page.ChartPage;
import dev.langchain4j.sandbox.samples.page.Display;
import dev.langchain4j.sandbox.samples.page.Markdown;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/** Serves one request below {@code /conversations/ID}. */
record ConversationRoutes(
    Chatbot chatbot, Conversation conversation, Supplier<ChartPage> chartPage, Exchange exchange) {
  private static final Duration POLL = Duration.ofSeconds(20);

  void serve(String path) throws IOException, InterruptedException {
    FileRoutes files = new FileRoutes(conversation, exchange);
    switch (exchange.method() + " " + path) {
      case "GET /events" -> events();
      case "POST /messages" -> message();
      case "POST /stop" -> chatbot.stop(conversation);
      case "POST /approve" -> chatbot.answer(conversation, exchange.parameter("id"), true);
      case "POST /deny" -> chatbot.answer(conversation, exchange.parameter("id"), false);
      case "GET /files" -> files.list();
      case "PUT /file" -> files.upload();
      case "GET /file" -> files.download();
      case "GET /artifact", "GET /picture" -> files.artifact();
      case "GET /frame" -> frame();
      case "GET /notebook" ->
          exchange.attach("conversation.ipynb", new Export(conversation).notebook());
      case "GET /page" ->
          exchange.attach("conversation.html", new Export(conversation).page().html(chartPage));
      case "DELETE /" -> chatbot.delete(conversation);
      default -> throw new HttpError(404, "There is no such address.");
    }
  }

  private void message() throws IOException {
    Question question = Question.read(exchange.body(Question.MAX_JSON_BYTES));
    chatbot.send(conversation, question, exchange.parameter("approval").equals("true"));
  }

  private void events() throws IOException, InterruptedException {
    List<ObjectNode> events = conversation.timeline.after(exchange.number("after"), POLL);
    ArtifactLinks links = new ArtifactLinks(conversation);
    for (ObjectNode answer : ofType("answer", events)) {
      answer.put("html", Markdown.parse(answer.remove("text").asText(), links).html());
    }
    List<ObjectNode> results = ofType("result", events);
    if (!results.isEmpty()) {
      Function<String, Optional<Execution>> cells = conversation.cells();
      for (ObjectNode result : results) {
        cells
            .apply(result.path("id").asText())
            .ifPresent(execution -> result.set("outputs", CellJson.of(execution)));
      }
    }
    exchange.send(JsonNodeFactory.instance.arrayNode().addAll(events));
  }

  private static List<ObjectNode> ofType(String type, List<ObjectNode> events) {
    return events.stream().filter(event -> event.path("type").asText().equals(type)).toList();
  }

  private void frame() throws IOException {
    int index = exchange.number("output");
    Display display =
        conversation
            .sandbox
            .journal()
            .execution(exchange.parameter("cell"))
            .flatMap(cell -> cell.outputs().stream().skip(index).findFirst())
            .flatMap(Display::of)
            .orElse(null);
    if (display instanceof Display.Chart chart) {
      exchange.sendChart(chartPage.get(), chart.figure());
    } else if (display instanceof Display.Framed framed) {
      exchange.sendFrame(framed.html());
    } else {
      throw new HttpError(404, "There is no such output.");
    }
  }
}
