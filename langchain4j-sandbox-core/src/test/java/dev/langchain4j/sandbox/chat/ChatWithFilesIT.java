package dev.langchain4j.sandbox.chat;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.Attachment;
import dev.langchain4j.sandbox.CodeInterpreter;
import dev.langchain4j.sandbox.SandboxSpec;
import dev.langchain4j.sandbox.local.ThisMachine;
import java.awt.Dimension;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** What only a real workspace and real Python show. */
class ChatWithFilesIT extends ChatFixture {
  private Assistant onNamespaces(
      SandboxSpec.Builder spec, UnaryOperator<CodeInterpreter.Builder> settings) {
    sandboxes = open(builder -> builder.runtime(ThisMachine.namespaces()).spec(spec.build()));
    return assistant(Provider.OPEN_AI, settings.apply(interpreter()));
  }

  @Test
  void should_read_an_attachment_and_show_the_model_the_picture_that_it_made() {
    Assistant assistant = onNamespaces(SandboxSpec.builder(), builder -> builder.sendImages(true));
    byte[] csv = "Größe;Höhe;Änderung\n4000;400;größer\n".getBytes(UTF_16);

    server.willRun(
        """
        from PIL import Image
        width, height, _ = open('Größen 2026.csv', encoding='utf-16').readlines()[1].split(';')
        Image.new('1', (int(width), int(height)))""");
    ask(assistant, "Draw it", Attachment.of("Größen 2026.csv", csv));

    assertThat(server.requests.get(0).text("user"))
        .contains("encoding probably utf-16", "Größe;Höhe");
    assertThat(server.last().text("tool")).doesNotContain("uploaded");
    assertThat(server.last().imageSizes()).containsExactly(new Dimension(2000, 200));
  }

  @Test
  void should_go_on_without_a_file_that_does_not_fit_and_cope_with_a_folder_or_link_of_its_name() {
    Assistant assistant =
        onNamespaces(
            SandboxSpec.builder().fileBytes(4 << 20), builder -> builder.previewUploads(false));
    ask(assistant, "Look", Attachment.of("big.bin", new byte[5 << 20]), file("small.txt", "one"));

    String first =
        run(
                assistant,
                "import os; os.mkdir('a'); os.symlink('gone', 'b'); open('small.txt').read()")
            .get(0);
    ask(assistant, "More", file("a", "first secret"), file("b", "second secret"));

    assertThat(first).contains("one", "Not in the workspace: big.bin, because there is no room");
    assertThat(server.last().json)
        .contains("[uploaded file: a-2, 12 B, text, encoding probably utf-8]", "uploaded file: b")
        .doesNotContain("secret");
    assertThat(run(assistant, "print(open('a-2').read(), open('b').read())"))
        .containsExactly("first secret second secret");
  }
}
