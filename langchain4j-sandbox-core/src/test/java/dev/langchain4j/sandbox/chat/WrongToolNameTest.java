package dev.langchain4j.sandbox.chat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.service.AiServices;
import java.util.function.UnaryOperator;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class WrongToolNameTest extends ChatFixture {
  static final class Weather {
    @Tool
    String weather() {
      return "rain";
    }
  }

  @ParameterizedTest
  @MethodSource("everyClient")
  void should_answer_with_the_right_names_and_go_on(Provider provider, Mode mode) {
    Assistant assistant =
        interpreter()
            .resetTool(false)
            .build()
            .attachTo(service(provider))
            .tools(new Weather())
            .build();

    server.willCall("python", "cat a").willCall("functions.run python", "cat a").willRun("cat a");
    mode.ask(assistant, "Look");

    assertThat(mode.ask(assistant, "Thanks")).isEqualTo("done");
    assertThat(server.last().text("tool"))
        .contains("no tool \"python\"", "run_python, run_shell, run_javascript, weather.")
        .endsWith("<missing>");
    assertThat(runtime.cells()).hasSize(1);
  }

  @ParameterizedTest
  @EnumSource
  void should_be_refused_for_the_unanswered_call_without_attach_to(Provider provider) {
    Assistant assistant = service(provider).tools(interpreter().build()).build();

    server.willCall("python", "1");
    assertThatThrownBy(() -> ask(assistant, "Look")).hasMessageContaining("no such tool");
    assertThatThrownBy(() -> ask(assistant, "Hello?")).hasMessageContaining("unanswered tool call");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void should_keep_the_applications_strategy_whenever_that_was_set(boolean before) {
    UnaryOperator<AiServices<Assistant>> own =
        service ->
            service.hallucinatedToolNameStrategy(
                call -> ToolExecutionResultMessage.from(call, "ours"));
    CodeInterpreter interpreter = interpreter().build();
    AiServices<Assistant> service = service(Provider.OPEN_AI);
    Assistant assistant =
        (before
                ? interpreter.attachTo(own.apply(service))
                : own.apply(interpreter.attachTo(service)))
            .build();

    server.willCall("python", "1");
    ask(assistant, "Look");

    assertThat(server.last().text("tool")).isEqualTo("ours");
  }
}
