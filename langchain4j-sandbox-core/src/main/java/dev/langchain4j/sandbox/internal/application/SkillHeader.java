package dev.langchain4j.sandbox.internal.application;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.sandbox.internal.Text;
import java.io.IOException;
import java.io.StringReader;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.reader.ReaderException;

/**
 * Checks the YAML front matter of a {@code SKILL.md} against the Agent Skills specification. Only
 * its required fields are used here. The YAML is read as a tree, so it cannot make Java objects.
 *
 * @param location the file, for messages
 */
record SkillHeader(String location) {
  static final String FILE = "SKILL.md";

  private static final String FENCE = "---";
  private static final String BYTE_ORDER_MARK = "\uFEFF";
  private static final int MAX_NAME_LENGTH = 64;
  private static final int MAX_DESCRIPTION_LENGTH = 1024;
  private static final Pattern NAME =
      Pattern.compile("[\\p{Ll}\\p{Lo}\\p{Nd}]+(-[\\p{Ll}\\p{Lo}\\p{Nd}]+)*");

  /** Returns the description of the skill in the folder of this name. */
  String descriptionOf(String folder, Source.File file) {
    Map<String, NodeTuple> fields = fieldsOf(parse(frontMatterOf(file)));
    String name = text(fields, "name", MAX_NAME_LENGTH);
    if (!NAME.matcher(name).matches()) {
      throw malformed(
          lineOf(fields, "name"),
          "a name has only lowercase letters, digits and single inner hyphens, unlike "
              + Text.quote(name));
    }
    if (!name.equals(folder)) {
      throw malformed(
          lineOf(fields, "name"),
          "the name %s must be the same as its folder's, %s"
              .formatted(Text.quote(name), Text.quote(folder)));
    }
    return text(fields, "description", MAX_DESCRIPTION_LENGTH);
  }

  /** With its opening line, which is valid YAML, so that the parser counts the file's lines. */
  private String frontMatterOf(Source.File file) {
    String text;
    try {
      text = new String(Components.read(file), UTF_8).replaceFirst("^" + BYTE_ORDER_MARK, "");
    } catch (IOException e) {
      throw new IllegalArgumentException("Could not read " + location + ": " + e, e);
    }
    List<String> lines = text.lines().toList();
    if (lines.isEmpty() || !isFence(lines.get(0))) {
      throw malformed(1, "it must start with a line of ---, and then its name and description");
    }
    for (int end = 1; end < lines.size(); end++) {
      if (isFence(lines.get(end))) {
        return String.join("\n", lines.subList(0, end));
      }
    }
    throw malformed(1, "the front matter that starts here has no closing line of ---");
  }

  private static boolean isFence(String line) {
    return line.stripTrailing().equals(FENCE);
  }

  private Node parse(String yaml) {
    try {
      return new Yaml().compose(new StringReader(yaml));
    } catch (MarkedYAMLException e) {
      throw malformed(
          e.getProblemMark().getLine() + 1,
          "it is not valid YAML: %s. A value that has ': ' in it needs quotes"
              .formatted(e.getProblem()));
    } catch (ReaderException e) {
      long line = yaml.substring(0, yaml.indexOf(e.getCodePoint()) + 1).lines().count();
      throw malformed((int) line, "it has a control character, which YAML does not allow");
    } catch (YAMLException e) {
      throw malformed(1, "it is not valid YAML: " + e.getMessage());
    }
  }

  private Map<String, NodeTuple> fieldsOf(Node root) {
    if (!(root instanceof MappingNode mapping)) {
      throw malformed(2, "the front matter must have the fields name and description");
    }
    Map<String, NodeTuple> fields = new HashMap<>();
    for (NodeTuple field : mapping.getValue()) {
      if (field.getKeyNode() instanceof ScalarNode key
          && fields.put(key.getValue(), field) != null) {
        throw malformed(
            lineOf(fields, key.getValue()), "it has a second " + Text.quote(key.getValue()));
      }
    }
    return fields;
  }

  private String text(Map<String, NodeTuple> fields, String key, int most) {
    NodeTuple field = fields.get(key);
    String value =
        field != null
                && field.getValueNode() instanceof ScalarNode scalar
                && !scalar.getTag().equals(Tag.NULL)
            ? scalar.getValue().strip()
            : "";
    if (value.isEmpty() || value.codePointCount(0, value.length()) > most) {
      throw malformed(
          lineOf(fields, key),
          "it needs a %s that is a text of 1 to %d characters".formatted(key, most));
    }
    return value;
  }

  /** A missing field is reported at the start of the front matter. */
  private static int lineOf(Map<String, NodeTuple> fields, String key) {
    NodeTuple field = fields.get(key);
    return field == null ? 1 : field.getKeyNode().getStartMark().getLine() + 1;
  }

  private IllegalArgumentException malformed(int line, String problem) {
    return new IllegalArgumentException(location + ":" + line + ": " + problem);
  }
}
