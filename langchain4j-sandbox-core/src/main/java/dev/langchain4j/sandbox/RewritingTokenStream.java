package dev.langchain4j.sandbox;

import static java.util.Objects.requireNonNull;

import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.chat.response.PartialResponse;
import dev.langchain4j.model.chat.response.PartialResponseContext;
import dev.langchain4j.model.chat.response.PartialThinking;
import dev.langchain4j.model.chat.response.PartialThinkingContext;
import dev.langchain4j.model.chat.response.PartialToolCall;
import dev.langchain4j.model.chat.response.PartialToolCallContext;
import dev.langchain4j.rag.content.Content;
import dev.langchain4j.service.TokenStream;
import dev.langchain4j.service.tool.BeforeToolExecution;
import dev.langchain4j.service.tool.ToolExecution;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Passes a stream's text through a rewriter, and its other events on as they are. */
final class RewritingTokenStream implements TokenStream {
  private final TokenStream source;
  private final Supplier<Artifacts.Rewriter> rewriters;

  // LangChain4j calls the handlers one at a time, but not always on one thread.
  private volatile Artifacts.Rewriter rewriter;
  private volatile @Nullable PartialResponseContext lastContext;

  private Consumer<String> onText = text -> {};
  private Consumer<ChatResponse> onIntermediate = response -> {};
  private Consumer<ChatResponse> onComplete = response -> {};

  RewritingTokenStream(TokenStream source, Supplier<Artifacts.Rewriter> rewriters) {
    this.source = source;
    this.rewriters = rewriters;
    rewriter = rewriters.get();
  }

  @Override
  public void start() {
    try {
      source.onIntermediateResponse(response -> onIntermediate.accept(finish(response)));
    } catch (UnsupportedOperationException ignored) {
      // The method is optional. Without it, the text of all responses is read as one.
    }
    source.onCompleteResponse(response -> onComplete.accept(finish(response)));
    source.start();
  }

  private void emit(String text) {
    if (!text.isEmpty()) {
      onText.accept(text);
    }
  }

  /** Ends one response. The next gets a new rewriter, since tools may change the files first. */
  private ChatResponse finish(ChatResponse response) {
    Artifacts.Rewriter used = rewriter;
    rewriter = rewriters.get();
    emit(used.finish());
    AiMessage message = response.aiMessage();
    if (message.text() == null) {
      return response;
    }
    String text = used.append(message.text()) + used.finish();
    return response.toBuilder().aiMessage(message.toBuilder().text(text).build()).build();
  }

  @Override
  public TokenStream onPartialResponse(Consumer<String> handler) {
    onText = handler;
    source.onPartialResponse(piece -> emit(rewriter.append(piece)));
    return this;
  }

  @Override
  public TokenStream onPartialResponseWithContext(
      BiConsumer<PartialResponse, PartialResponseContext> handler) {
    onText = text -> handler.accept(new PartialResponse(text), requireNonNull(lastContext));
    source.onPartialResponseWithContext(
        (piece, context) -> {
          lastContext = context;
          emit(rewriter.append(piece.text()));
        });
    return this;
  }

  @Override
  public TokenStream onIntermediateResponse(Consumer<ChatResponse> handler) {
    onIntermediate = handler;
    return this;
  }

  @Override
  public TokenStream onCompleteResponse(Consumer<ChatResponse> handler) {
    onComplete = handler;
    return this;
  }

  @Override
  public TokenStream onError(Consumer<Throwable> handler) {
    source.onError(
        error -> {
          try {
            emit(rewriter.finish());
          } finally {
            handler.accept(error);
          }
        });
    return this;
  }

  @Override
  public TokenStream ignoreErrors() {
    source.ignoreErrors();
    return this;
  }

  @Override
  public TokenStream onPartialThinking(Consumer<PartialThinking> handler) {
    source.onPartialThinking(handler);
    return this;
  }

  @Override
  public TokenStream onPartialThinkingWithContext(
      BiConsumer<PartialThinking, PartialThinkingContext> handler) {
    source.onPartialThinkingWithContext(handler);
    return this;
  }

  @Override
  public TokenStream onPartialToolCall(Consumer<PartialToolCall> handler) {
    source.onPartialToolCall(handler);
    return this;
  }

  @Override
  public TokenStream onPartialToolCallWithContext(
      BiConsumer<PartialToolCall, PartialToolCallContext> handler) {
    source.onPartialToolCallWithContext(handler);
    return this;
  }

  @Override
  public TokenStream onRetrieved(Consumer<List<Content>> handler) {
    source.onRetrieved(handler);
    return this;
  }

  @Override
  public TokenStream beforeToolExecution(Consumer<BeforeToolExecution> handler) {
    source.beforeToolExecution(handler);
    return this;
  }

  @Override
  public TokenStream onToolExecuted(Consumer<ToolExecution> handler) {
    source.onToolExecuted(handler);
    return this;
  }

  @Override
  public TokenStream onUnmappedRawEvent(Consumer<Object> handler) {
    source.onUnmappedRawEvent(handler);
    return this;
  }
}
