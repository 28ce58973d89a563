package dev.langchain4j.sandbox.samples.web;

import static dev.langchain4j.sandbox.samples.web.Timeline.event;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class TimelineTest {
  private final Timeline timeline = new Timeline();

  @Test
  void should_keep_an_answer_whole_across_an_upload_but_not_across_a_cell() throws Exception {
    timeline.extendAnswer("**a");
    timeline.add(event("upload").put("text", "upload"));
    timeline.extendAnswer("b**");
    timeline.add(event("cell").put("text", "cell"));
    timeline.extendAnswer("c");

    assertThat(timeline.after(1, Duration.ZERO))
        .extracting(event -> event.path("text").asText())
        .containsExactly("upload", "**ab**", "cell", "c");
  }

  @Test
  void should_say_that_old_messages_were_dropped_and_drop_none_for_live_output() {
    timeline.add(event("user").put("text", "x".repeat(600_000)));
    timeline.add(event("user").put("text", "y".repeat(600_000)));
    for (int index = 0; index < 10; index++) {
      timeline.addLive(event("output").put("index", index).put("text", "z".repeat(100_000)));
    }

    assertThat(timeline.all())
        .extracting(event -> event.path("type").asText() + event.path("index").asText())
        .containsExactly("cut", "user", "output8", "output9");
  }
}
