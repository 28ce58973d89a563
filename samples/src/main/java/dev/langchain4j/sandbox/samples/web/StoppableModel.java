package dev.langchain4j.sandbox.samples.web;

import dev.langchain4j.model.ModelProvider;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.request.ChatRequestParameters;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.chat.response.PartialResponse;
import dev.langchain4j.model.chat.response.PartialResponseContext;
import dev.langchain4j.model.chat.response.PartialThinking;
import dev.langchain4j.model.chat.response.PartialThinkingContext;
import dev.langchain4j.model.chat.response.PartialToolCall;
import dev.langchain4j.model.chat.response.PartialToolCallContext;
import dev.langchain4j.model.chat.response.StreamingChatResponseHandler;
import dev.langchain4j.model.chat.response.StreamingHandle;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/**
 * A model whose replies can be stopped at any moment. LangChain4j offers a way to cancel only with
 * a piece of the reply, so a silent model could not be stopped. This fails the request at once, and
 * drops what arrives later, which would otherwise run tools and write to chat memory.
 */
final class StoppableModel implements StreamingChatModel {
  private final StreamingChatModel model;
  private volatile boolean stopped;
  private volatile @Nullable Reply latest;

  StoppableModel(StreamingChatModel model) {
    this.model = model;
  }

  /** Fails the request that is under way, and all later ones. */
  void stop() {
    stopped = true;
    Reply reply = latest;
    if (reply != null) {
      reply.onError(new CancellationException("The user stopped this answer"));
    }
  }

  @Override
  public void doChat(ChatRequest request, StreamingChatResponseHandler handler) {
    Reply reply = new Reply(handler);
    latest = reply;
    if (stopped) {
      stop();
    } else {
      model.chat(request, reply);
    }
  }

  @Override
  public ChatRequestParameters defaultRequestParameters() {
    return model.defaultRequestParameters();
  }

  @Override
  public ModelProvider provider() {
    return model.provider();
  }

  /** Passes on a reply's text, and the first of its ends. */
  private final class Reply implements StreamingChatResponseHandler {
    private final StreamingChatResponseHandler handler;
    private boolean ended;

    Reply(StreamingChatResponseHandler handler) {
      this.handler = handler;
    }

    private synchronized boolean end() {
      boolean first = !ended;
      ended = true;
      return first;
    }

    private void cancelIfStopped(StreamingHandle stream) {
      if (stopped) {
        stream.cancel();
      }
    }

    @Override
    public synchronized void onPartialResponse(String piece) {
      if (!ended) {
        handler.onPartialResponse(piece);
      }
    }

    @Override
    public void onPartialResponse(PartialResponse piece, PartialResponseContext context) {
      onPartialResponse(piece.text());
      cancelIfStopped(context.streamingHandle());
    }

    @Override
    public void onPartialThinking(PartialThinking piece, PartialThinkingContext context) {
      cancelIfStopped(context.streamingHandle());
    }

    @Override
    public void onPartialToolCall(PartialToolCall piece, PartialToolCallContext context) {
      cancelIfStopped(context.streamingHandle());
    }

    @Override
    public void onCompleteResponse(ChatResponse response) {
      if (end()) {
        try {
          handler.onCompleteResponse(response); // The tools run in here.
        } catch (RuntimeException e) {
          handler.onError(e);
        }
      }
    }

    @Override
    public void onError(Throwable error) {
      if (end()) {
        handler.onError(error);
      }
    }
  }
}
