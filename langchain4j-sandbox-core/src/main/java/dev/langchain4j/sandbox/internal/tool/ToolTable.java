package dev.langchain4j.sandbox.internal.tool;

import dev.langchain4j.sandbox.Cell;
import dev.langchain4j.sandbox.ChatMemoryId;
import dev.langchain4j.sandbox.Language;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.internal.LruMap;
import dev.langchain4j.sandbox.internal.Text;
import dev.langchain4j.sandbox.internal.approval.Answer;
import dev.langchain4j.sandbox.internal.approval.ApprovalService;
import dev.langchain4j.sandbox.internal.kernel.MarkdownFence;
import dev.langchain4j.sandbox.internal.registry.Registry;
import dev.langchain4j.sandbox.internal.slot.SandboxKey;
import dev.langchain4j.sandbox.internal.text.ApplicationText;
import dev.langchain4j.sandbox.internal.text.Descriptions;
import dev.langchain4j.sandbox.internal.text.Note;
import dev.langchain4j.sandbox.internal.text.NoteKind;
import dev.langchain4j.sandbox.internal.text.ToolDescription;
import dev.langchain4j.sandbox.internal.tool.ToolDefinition.Parameter;
import dev.langchain4j.sandbox.spi.Capabilities;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The interpreter's tools: the name, schema, description and handler of each. */
public final class ToolTable {
  private final Settings settings;
  private final Registry registry;
  private final ApprovalService approvals;
  private final List<ToolDefinition> tools;
  private final Map<Described, Boolean> described = LruMap.of(1000);

  /** Skills and data that descriptions have named: to one conversation or, if empty, to any. */
  record Described(Optional<ChatMemoryId> conversation, Note supplies) {}

  /** What the application chose for the tools. */
  public record Settings(
      Set<Language> languages,
      boolean resetTool,
      boolean sendImages,
      boolean previewUploads,
      int maxCharacters,
      String instructions) {}

  public ToolTable(Settings settings, Registry registry, ApprovalService approvals) {
    this.settings = settings;
    this.registry = registry;
    this.approvals = approvals;
    tools =
        List.of(
            codeTool(
                Descriptions.PYTHON_TOOL,
                Language.PYTHON,
                new Parameter("code", String.class, Descriptions.PYTHON_CODE, true)),
            codeTool(
                Descriptions.SHELL_TOOL,
                Language.SHELL,
                new Parameter("command", String.class, Descriptions.SHELL_COMMAND, true)),
            codeTool(
                Descriptions.JAVASCRIPT_TOOL,
                Language.JAVASCRIPT,
                new Parameter("code", String.class, Descriptions.JAVASCRIPT_CODE, true),
                new Parameter("typescript", Boolean.class, Descriptions.IS_TYPESCRIPT, false)),
            new ToolDefinition(
                Descriptions.RESET_TOOL,
                settings::resetTool,
                List.of(),
                (arguments, caller) -> Answer.saying(reset(caller))));
  }

  public List<ToolDefinition> offered() {
    return tools.stream().filter(tool -> tool.offered().getAsBoolean()).toList();
  }

  ToolDefinition named(String name) {
    return tools.stream().filter(tool -> tool.name().equals(name)).findFirst().orElseThrow();
  }

  /** The first parameter holds the code. */
  private ToolDefinition codeTool(String name, Language language, Parameter... parameters) {
    return new ToolDefinition(
        name,
        () -> isOn(language),
        List.of(parameters),
        (arguments, caller) -> {
          String argument = parameters[0].name();
          boolean typescript = Boolean.TRUE.equals(arguments.get("typescript"));
          return run(
              name,
              typescript ? Language.TYPESCRIPT : language,
              argument,
              arguments.get(argument),
              caller);
        });
  }

  /** Until the runtime is ready, it may have any language. Some callers ask for the tools once. */
  private boolean isOn(Language language) {
    return settings.languages.contains(language)
        && registry
            .knownCapabilities()
            .map(known -> known.languages().contains(language))
            .orElse(true);
  }

  /**
   * Whether descriptions have told this caller's model what the note says. The constant ones of the
   * {@code @Tool} methods have not, nor have those of another tenant's spec.
   */
  boolean hasDescribed(Note supplies, Caller caller) {
    return described.containsKey(new Described(caller.conversation(), supplies))
        || described.containsKey(new Described(Optional.empty(), supplies));
  }

  public ToolDescription describe(String tool, Caller caller) {
    SandboxSpec spec = caller.sandbox().spec();
    Optional<Capabilities> capabilities = registry.knownCapabilities();
    capabilities
        .flatMap(known -> new ApplicationText(spec, known).note())
        .ifPresent(supplies -> described.put(new Described(caller.conversation(), supplies), true));
    return Descriptions.of(
        tool,
        new Descriptions.Context(
            spec,
            capabilities.orElse(null),
            caller.sandbox().key().scope() == SandboxKey.Scope.RUN,
            caller.sharesSandbox(),
            settings.sendImages,
            offered().stream().findFirst().map(ToolDefinition::name).orElse(tool),
            settings.instructions,
            tool.equals(Descriptions.PYTHON_TOOL)
                ? caller.javaTools().documentation()
                : List.of()));
  }

  private Answer run(
      String tool, Language language, String argument, @Nullable Object value, Caller caller) {
    if (!isOn(language)) {
      return languageOff(language);
    }
    if (!(value instanceof String code) || code.isBlank()) {
      return Answer.saying(NoteKind.BLANK_ARGUMENT.with(argument));
    }
    Cell cell = Cell.of(language, code);
    Cell bare;
    try {
      bare = MarkdownFence.strip(cell);
    } catch (IllegalArgumentException nothingInside) {
      return Answer.saying(NoteKind.EMPTY_FENCE.with(argument));
    }
    if (isOn(bare.language())) {
      caller.sandbox().capabilities(); // Waits for the runtime, which alone knows its languages.
    }
    if (!isOn(bare.language())) {
      return languageOff(bare.language());
    }
    caller.sandbox().check(cell); // Nobody is asked to approve what cannot run.
    return approvals.runCell(
        caller.sandbox(),
        caller.call(tool, language, code),
        caller.listener().map(cell::withListener).orElse(cell),
        caller.javaTools());
  }

  private static Answer languageOff(Language language) {
    return Answer.saying(NoteKind.LANGUAGE_OFF.with(Text.lowerCase(language)));
  }

  private Note reset(Caller caller) {
    Optional<Note> refusal =
        settings.resetTool
            ? approvals.checkReset(
                caller.sandbox(), caller.call(Descriptions.RESET_TOOL, Language.PYTHON, "{}"))
            : Optional.of(NoteKind.NOT_RESET.with(NoteKind.TOOL_OFF.with()));
    if (refusal.isEmpty()) {
      caller.sandbox().reset(true);
    }
    return refusal.orElse(NoteKind.RESET.with());
  }
}
