package dev.langchain4j.sandbox.internal.javatools;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.exception.ToolArgumentsException;
import dev.langchain4j.exception.ToolExecutionException;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.sandbox.internal.Json;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.network.JavaToolHandler;
import dev.langchain4j.sandbox.internal.registry.SandboxHandle;
import dev.langchain4j.sandbox.internal.telemetry.Attribution;
import dev.langchain4j.sandbox.internal.telemetry.Span;
import dev.langchain4j.sandbox.internal.telemetry.TraceContext;
import dev.langchain4j.sandbox.internal.telemetry.Tracer;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import dev.langchain4j.sandbox.journal.JournalEntry;
import dev.langchain4j.service.tool.ToolExecutionResult;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One cell's calls of Java tools. */
public final class JavaToolCalls implements JavaToolHandler {
  private static final Logger log = LoggerFactory.getLogger(JavaToolCalls.class);
  private static final int MAX_JOURNALLED_CHARACTERS = 1000;

  private final Supplier<Map<String, JavaTool>> offered;
  private final InvocationContext context;
  private final int maxCalls;
  private final SandboxHandle sandbox;
  private final Gate gate;
  private final Tracer tracer;
  private final AtomicLong calls = new AtomicLong();
  private final Set<Thread> busy = new HashSet<>();
  private volatile @Nullable Map<String, JavaTool> tools;
  private volatile TraceContext cellSpan = TraceContext.NONE;
  private volatile Attribution whose = Attribution.ofCall(Optional.empty());
  private boolean ended;

  /** How a call ended, for its span and for the journal, and what the code is told. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Reply(Span.Outcome kind, String outcome, byte[] json) {
    static Reply refused(Note reason) {
      return error(Span.Outcome.REFUSED, "refused", reason.text());
    }

    static Reply failed(String message) {
      return error(Span.Outcome.FAILED, "failed", message);
    }

    private static Reply error(Span.Outcome kind, String outcome, String message) {
      String text = Text.shorten(message, 2000);
      return new Reply(kind, outcome + ": " + text, Json.bytes(Json.object().put("error", text)));
    }
  }

  /** Decides whether a call may run. It may wait for a person. */
  public interface Gate {
    Optional<Note> refusal(String tool, String arguments);
  }

  JavaToolCalls(
      Supplier<Map<String, JavaTool>> offered,
      InvocationContext context,
      int maxCalls,
      SandboxHandle sandbox,
      Gate gate) {
    this.offered = offered;
    this.context = context;
    this.maxCalls = maxCalls;
    this.sandbox = sandbox;
    this.gate = gate;
    tracer = sandbox.registry().config().tracer;
  }

  @Override
  public void begin(Attribution cell) {
    whose = cell;
    cellSpan = tracer.current();
  }

  @Override
  public byte[] answer(JsonNode request) {
    String name = request.path("tool").asText();
    String arguments = request.path("arguments").toString();
    Reply reply;
    try {
      if (!enter()) {
        return Reply.refused(NoteKind.CELL_HAS_ENDED.with()).json;
      }
      if (name.isEmpty()) {
        return catalogue();
      }
      long count = calls.incrementAndGet();
      if (count <= maxCalls) {
        reply = call(name, request.path("arguments"), arguments);
      } else {
        reply = Reply.refused(NoteKind.TOO_MANY_CALLS.with(maxCalls));
        if (count > maxCalls + 1L) {
          return reply.json; // A loop must not fill the journal.
        }
      }
    } catch (RuntimeException e) {
      reply = Reply.failed(describe(e));
    } finally {
      leave();
    }
    String subject =
        Text.line(name, 100) + " " + Text.shorten(arguments, MAX_JOURNALLED_CHARACTERS);
    sandbox.journalWriter().record(JournalEntry.Kind.JAVA_TOOL, subject, reply.outcome);
    return reply.json;
  }

  private Map<String, JavaTool> tools() {
    Map<String, JavaTool> known = tools;
    if (known == null) {
      known = offered.get();
      tools = known;
    }
    return known;
  }

  private byte[] catalogue() {
    ObjectNode answer = Json.object();
    ObjectNode all = answer.putObject("value");
    tools()
        .forEach(
            (name, tool) -> {
              ObjectNode entry = all.putObject(name).put("doc", tool.documentation());
              tool.parameters().properties().keySet().forEach(entry.putArray("parameters")::add);
            });
    return Json.bytes(answer);
  }

  private Reply call(String name, JsonNode arguments, String json) {
    JavaTool tool = tools().get(name);
    if (tool == null || !arguments.isObject()) {
      return Reply.refused(NoteKind.NO_SUCH_TOOL.with(name));
    }
    TraceContext.Scope withinCell = cellSpan.enter();
    try (withinCell;
        Span span = tracer.start(Tracer.Operation.JAVA_TOOL)) {
      span.attribute(whose);
      span.tool(tool.specification().name());
      Reply reply;
      try {
        reply = call(tool, name, arguments, json);
      } catch (RuntimeException e) {
        reply = Reply.failed(describe(e));
      }
      if (reply.kind == Span.Outcome.FAILED) {
        span.fail(reply.kind);
      } else {
        span.outcome(reply.kind);
      }
      return reply;
    }
  }

  private Reply call(JavaTool tool, String name, JsonNode arguments, String json) {
    Optional<Note> refusal =
        new ArgumentCheck(tool.parameters())
            .fault(arguments)
            .map(fault -> NoteKind.BAD_CALL.with(new Note.Worded(tool.signature()), fault))
            .or(() -> gate.refusal(tool.specification().name(), json));
    if (refusal.isPresent()) {
      return Reply.refused(refusal.get());
    }
    ToolExecutionResult result =
        tool.executor()
            .executeWithContext(
                ToolExecutionRequest.builder()
                    .id(context.invocationId() + "-" + calls.get())
                    .name(tool.specification().name())
                    .arguments(json)
                    .build(),
                context);
    if (result.isError()) {
      return Reply.failed(result.resultText());
    }
    byte[] answer = Json.bytes(Json.object().set("value", valueOf(tool, result)));
    int most = sandbox.spec().outputBytes();
    return answer.length <= most
        ? new Reply(Span.Outcome.OK, "returned " + answer.length + " bytes", answer)
        : Reply.failed(NoteKind.RESULT_TOO_LARGE.with(name, (long) most).text());
  }

  /** The executor's text is JSON, except for a string, for no result and for a provider's prose. */
  private static JsonNode valueOf(JavaTool tool, ToolExecutionResult result) {
    if (result.result() instanceof String text) {
      return TextNode.valueOf(text);
    }
    if (tool.returns() != Object.class && result.result() == null) {
      return NullNode.getInstance();
    }
    String text = result.resultText();
    try {
      return text.isBlank() ? TextNode.valueOf(text) : Json.MAPPER.readTree(text);
    } catch (JsonProcessingException prose) {
      return TextNode.valueOf(text);
    }
  }

  private static String describe(RuntimeException e) {
    log.debug("A Java tool failed", e);
    boolean wrapped = e instanceof ToolExecutionException || e instanceof ToolArgumentsException;
    Throwable cause = wrapped && e.getCause() != null ? e.getCause() : e;
    return cause.getClass().getSimpleName()
        + (cause.getMessage() == null ? "" : ": " + cause.getMessage());
  }

  private synchronized boolean enter() {
    return !ended && busy.add(Thread.currentThread());
  }

  /** An interrupt was meant for the tool, not for the journal or the connection. */
  private synchronized void leave() {
    busy.remove(Thread.currentThread());
    Thread.interrupted();
  }

  @Override
  public synchronized void end() {
    ended = true;
    busy.forEach(Thread::interrupt);
  }
}
