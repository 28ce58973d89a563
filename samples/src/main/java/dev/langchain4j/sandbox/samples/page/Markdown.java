package dev.langchain4j.sandbox.samples.page;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.commonmark.Extension;
import org.commonmark.ext.gfm.strikethrough.StrikethroughExtension;
import org.commonmark.ext.gfm.tables.TablesExtension;
import org.commonmark.node.AbstractVisitor;
import org.commonmark.node.BlockQuote;
import org.commonmark.node.Document;
import org.commonmark.node.FencedCodeBlock;
import org.commonmark.node.Heading;
import org.commonmark.node.HtmlInline;
import org.commonmark.node.Image;
import org.commonmark.node.IndentedCodeBlock;
import org.commonmark.node.Link;
import org.commonmark.node.LinkReferenceDefinition;
import org.commonmark.node.ListBlock;
import org.commonmark.node.Node;
import org.commonmark.node.Paragraph;
import org.commonmark.node.Text;
import org.commonmark.node.ThematicBreak;
import org.commonmark.parser.Parser;
import org.commonmark.renderer.html.HtmlRenderer;
import org.commonmark.renderer.markdown.MarkdownRenderer;

/**
 * A message that is safe to show. Its HTML has become text, its only pictures are the
 * application's, and its links lead to the application's files, the web or an email address.
 */
public final class Markdown {
  /** Says which addresses are the application's own, and what to write for them. */
  public interface OwnFiles {
    OwnFiles NONE = new OwnFiles() {};

    default Optional<String> picture(String address) {
      return Optional.empty();
    }

    default Optional<String> download(String address) {
      return Optional.empty();
    }
  }

  /** The renderers recurse, so deeper nesting stays text. */
  private static final int MAX_NESTING = 50;

  private static final Pattern OUTSIDE = Pattern.compile("(?i)https?://|mailto:");
  private static final List<Extension> EXTENSIONS =
      List.of(TablesExtension.create(), StrikethroughExtension.create());
  private static final Parser PARSER =
      Parser.builder()
          .extensions(EXTENSIONS)
          .enabledBlockTypes( // All but HtmlBlock.
              Set.of(
                  BlockQuote.class,
                  FencedCodeBlock.class,
                  Heading.class,
                  IndentedCodeBlock.class,
                  ListBlock.class,
                  ThematicBreak.class))
          .maxOpenBlockParsers(MAX_NESTING)
          .maxInlineNesting(MAX_NESTING)
          .build();
  private static final HtmlRenderer HTML =
      HtmlRenderer.builder()
          .extensions(EXTENSIONS)
          .escapeHtml(true)
          .softbreak("<br>")
          .attributeProviderFactory(context -> Markdown::setLinkAttributes)
          .build();
  private static final MarkdownRenderer SOURCE =
      MarkdownRenderer.builder().extensions(EXTENSIONS).build();

  private final Node document;

  private Markdown(Node document) {
    this.document = document;
  }

  /** Reads a model's answer. */
  public static Markdown parse(String untrusted, OwnFiles files) {
    Node document = PARSER.parse(untrusted);
    document.accept(new Sanitizer(files));
    return new Markdown(document);
  }

  /** Quotes a person's text as it was typed. Several lines keep their layout, as code does. */
  public static Markdown quote(String text) {
    Node block;
    if (text.strip().lines().count() > 1) {
      FencedCodeBlock lines = new FencedCodeBlock();
      lines.setLiteral(text.stripTrailing().replaceAll("\\R", "\n") + "\n");
      block = lines;
    } else {
      block = within(new Paragraph(), new Text(text.strip()));
    }
    return new Markdown(within(new Document(), within(new BlockQuote(), block)));
  }

  public String html() {
    return HTML.render(document);
  }

  /** As Markdown again, for a notebook. */
  public String source() {
    return SOURCE.render(document);
  }

  private static Node within(Node parent, Node child) {
    parent.appendChild(child);
    return parent;
  }

  private static boolean isOutside(String address) {
    return OUTSIDE.matcher(address).lookingAt();
  }

  private static void setLinkAttributes(Node node, String tag, Map<String, String> attributes) {
    if (node instanceof Link link && isOutside(link.getDestination())) {
      attributes.put("target", "_blank");
      attributes.put("rel", "noopener noreferrer");
    } else if (node instanceof Link) {
      attributes.put("download", "");
    }
  }

  private static final class Sanitizer extends AbstractVisitor {
    private final OwnFiles files;

    Sanitizer(OwnFiles files) {
      this.files = files;
    }

    @Override
    public void visit(HtmlInline html) {
      html.insertBefore(new Text(html.getLiteral()));
      html.unlink();
    }

    @Override
    public void visit(LinkReferenceDefinition definition) {
      definition.unlink(); // The links that use it already have its address.
    }

    @Override
    public void visit(Link link) {
      visitChildren(link);
      replaceWithLink(link, link.getDestination());
    }

    /** Loading an outside picture would send its address, and any data in it, with no click. */
    @Override
    public void visit(Image image) {
      visitChildren(image);
      files
          .picture(image.getDestination())
          .ifPresentOrElse(
              image::setDestination, () -> replaceWithLink(image, image.getDestination()));
    }

    /** Where the address is not allowed, only the label remains. */
    private void replaceWithLink(Node node, String address) {
      Optional<Link> link =
          (isOutside(address) ? Optional.of(address) : files.download(address))
              .map(allowed -> new Link(allowed, null));
      link.ifPresent(node::insertBefore);
      if (node.getFirstChild() == null) {
        node.appendChild(new Text(isOutside(address) ? address : "file"));
      }
      while (node.getFirstChild() != null) {
        Node label = node.getFirstChild();
        link.ifPresentOrElse(to -> to.appendChild(label), () -> node.insertBefore(label));
      }
      node.unlink();
    }
  }
}
