package dev.langchain4j.sandbox.samples.web;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.TextContent;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.chat.response.StreamingChatResponseHandler;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * Stands in for a model when there is no API key: it runs the user's message as Python, and links
 * to the charts and files that the result names.
 */
public class TypedCodeModel implements StreamingChatModel {
  private static final String REPLY = "(scripted) A real model would explain the result here.";
  private static final Pattern CHART = Pattern.compile("(?m)^\\[to show it, write (.+)]$");
  private static final Pattern FILE =
      Pattern.compile("(?m)^\\[(?:new|changed) file: ([\\w./-]+), ");
  private static final int MAX_LINKS = 3;

  /** The library adds these after the user's text. */
  private static final Pattern NOTE_ON_FILES =
      Pattern.compile("\n\n\\[(uploaded file:|Another file was at|Not in the workspace:) ");

  @Override
  public void doChat(ChatRequest request, StreamingChatResponseHandler handler) {
    ChatMessage last = request.messages().get(request.messages().size() - 1);
    // Tools run on the model's thread, so like a real client it has one of its own.
    Thread thread = new Thread(() -> reply(last, handler), "scripted-model");
    thread.setDaemon(true);
    thread.setUncaughtExceptionHandler((failed, error) -> handler.onError(error));
    thread.start();
  }

  /** The message with which a model asks to run this code. */
  public static AiMessage runPython(String code) {
    return AiMessage.from(
        ToolExecutionRequest.builder()
            .id(UUID.randomUUID().toString())
            .name("run_python")
            .arguments(JsonNodeFactory.instance.objectNode().put("code", code).toString())
            .build());
  }

  private static void reply(ChatMessage last, StreamingChatResponseHandler handler) {
    AiMessage reply;
    if (last instanceof UserMessage user) {
      String text = ((TextContent) user.contents().get(0)).text();
      reply = runPython(NOTE_ON_FILES.split(text, 2)[0]);
    } else {
      reply = AiMessage.from(answerTo(((ToolExecutionResultMessage) last).text()));
      for (String word : reply.text().split("(?<= )", -1)) {
        handler.onPartialResponse(word);
      }
    }
    handler.onCompleteResponse(ChatResponse.builder().aiMessage(reply).build());
  }

  private static String answerTo(String result) {
    StringBuilder answer = new StringBuilder(REPLY);
    CHART
        .matcher(result)
        .results()
        .limit(MAX_LINKS)
        .map(chart -> chart.group(1))
        .forEach(
            link -> answer.append((link.startsWith("!") ? "\n\n" : "\n\nDownload the ") + link));
    FILE.matcher(result)
        .results()
        .limit(MAX_LINKS)
        .forEach(
            file ->
                answer.append(
                    "\n\nDownload [`%1$s`](sandbox:/mnt/data/%1$s)".formatted(file.group(1))));
    return answer.toString();
  }
}
