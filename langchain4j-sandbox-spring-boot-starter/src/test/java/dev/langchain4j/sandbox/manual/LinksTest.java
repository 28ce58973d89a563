package dev.langchain4j.sandbox.manual;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class LinksTest {
  private static final Pattern RELATIVE_LINK =
      Pattern.compile("]\\((?!\\w+:)([^)#]*)(?:#([^)]*))?\\)");

  @Test
  void should_find_the_file_and_heading_of_every_relative_link() throws IOException {
    List<String> broken = new ArrayList<>();
    for (Page page : Page.all()) {
      for (int i = 0; i < page.prose().size(); i++) {
        Matcher link = RELATIVE_LINK.matcher(page.prose().get(i).replaceAll("`[^`]*`", ""));
        while (link.find()) {
          Path target =
              link.group(1).isEmpty() ? page.file() : page.file().resolveSibling(link.group(1));
          String anchor = link.group(2);
          if (!Files.exists(target) || (anchor != null && !anchors(target).contains(anchor))) {
            broken.add(page.at(i + 1) + ": " + link.group().substring(1));
          }
        }
      }
    }

    assertThat(broken).as("links that lead nowhere").isEmpty();
  }

  /** As GitHub makes them from headings. */
  private static List<String> anchors(Path file) throws IOException {
    return Page.read(file).prose().stream()
        .filter(line -> line.matches("#+ .*"))
        .map(line -> line.replaceFirst("#+ ", "").toLowerCase(Locale.ROOT))
        .map(heading -> heading.replaceAll("[^\\w -]", "").replace(' ', '-'))
        .toList();
  }
}
