package dev.langchain4j.sandbox.internal.journal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.langchain4j.sandbox.store.JournalStore;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class JournalOutlineTest {
  /** The content and the outputs are not Base64, so they cannot have been decoded. */
  @Test
  void should_visit_each_entry_once_without_decoding_it() throws IOException {
    JournalStore store = JournalStore.inMemory(1 << 20);
    for (String fields :
        List.of(
            "'kind':'BEGIN','cell':{'id':'1','code':'ended'}",
            "'kind':'UPLOAD','subject':'f','content':'?'",
            "'kind':'SCRIPT','gzip':'?'",
            "'kind':'EXECUTION','cell':{'id':'1','code':'ended','outputs':[{'data':{'a':'?'}}]}",
            "'kind':'EXECUTION','cell':{'id':'2','code':'no beginning'}",
            "'kind':'BEGIN','cell':{'id':'torn",
            "'kind':'BEGIN','cell':{'id':'3','code':'lost'}",
            "'kind':'BEGIN','cell':{'id':'4','code':'running'}")) {
      String record = "{'version':1,'at':'2031-01-01T00:00:00Z'," + fields + "}";
      store.append("j", record.replace('\'', '"').getBytes(UTF_8));
    }
    List<JournalOutline.Item> items = new ArrayList<>();

    new JournalOutline(new JournalRecords(store, "j", true), "4"::equals).forEach(items::add);

    assertThat(items)
        .map(item -> item.kind() + " " + item.subject() + item.code())
        .containsExactly("EXECUTION ended", "UPLOAD f", "EXECUTION no beginning", "EXECUTION lost");
  }
}
