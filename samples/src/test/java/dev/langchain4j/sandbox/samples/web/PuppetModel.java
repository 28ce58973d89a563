package dev.langchain4j.sandbox.samples.web;

import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.chat.response.StreamingChatResponseHandler;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** Runs what is typed, but is silent after {@link #WAIT}, so that the test can give the reply. */
final class PuppetModel extends TypedCodeModel {
  static final String WAIT = "Take your time";

  private final BlockingQueue<StreamingChatResponseHandler> waiting = new LinkedBlockingQueue<>();
  volatile ChatRequest lastRequest;

  @Override
  public void doChat(ChatRequest request, StreamingChatResponseHandler handler) {
    lastRequest = request;
    if (request.messages().get(request.messages().size() - 1) instanceof UserMessage user
        && user.contents().get(0).toString().contains(WAIT)) {
      waiting.add(handler);
    } else {
      super.doChat(request, handler);
    }
  }

  StreamingChatResponseHandler nextReply() throws InterruptedException {
    return waiting.poll(60, TimeUnit.SECONDS);
  }

  /** One character at a time, so that every link is split. */
  static void stream(StreamingChatResponseHandler reply, String text) {
    text.chars().mapToObj(Character::toString).forEach(reply::onPartialResponse);
  }

  static void complete(StreamingChatResponseHandler reply, AiMessage message) {
    reply.onCompleteResponse(ChatResponse.builder().aiMessage(message).build());
  }
}
