package dev.ingot.contracts.manual;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.commonmark.node.Code;
import org.commonmark.node.FencedCodeBlock;
import org.commonmark.node.Heading;
import org.commonmark.node.HtmlBlock;
import org.commonmark.node.Image;
import org.commonmark.node.IndentedCodeBlock;
import org.commonmark.node.Link;
import org.commonmark.node.Node;
import org.commonmark.node.Text;
import org.commonmark.parser.IncludeSourceSpans;
import org.commonmark.parser.Parser;

/** A page of the manual. Its name is its path from the project's root. */
record ManualPage(String name, Node document) {
  static final Path ROOT = Path.of("../..").toAbsolutePath().normalize();

  /** Returns the README, and then the pages under {@code docs}. */
  static List<ManualPage> all() {
    try (Stream<Path> docs = Files.list(ROOT.resolve("docs"))) {
      return Stream.concat(Stream.of(ROOT.resolve("README.md")), docs.sorted())
          .filter(file -> file.toString().endsWith(".md"))
          .map(ManualPage::read)
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static ManualPage read(Path file) {
    Parser parser = Parser.builder().includeSourceSpans(IncludeSourceSpans.BLOCKS).build();
    try {
      return new ManualPage(ROOT.relativize(file).toString(), parser.parse(Files.readString(file)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Path file() {
    return ROOT.resolve(name);
  }

  /** Returns the blocks of code in order. An indented one has no language. */
  List<FencedBlock> blocks() {
    List<FencedBlock> blocks = new ArrayList<>();
    for (Node node : within(document).toList()) {
      if (node instanceof FencedCodeBlock fenced) {
        blocks.add(block(node, fenced.getInfo(), fenced.getLiteral()));
      } else if (node instanceof IndentedCodeBlock indented) {
        blocks.add(block(node, "", indented.getLiteral()));
      }
    }
    return blocks;
  }

  private FencedBlock block(Node node, String language, String text) {
    int line = node.getSourceSpans().get(0).getLineIndex() + 1;
    String comment = node.getPrevious() instanceof HtmlBlock html ? html.getLiteral() : "";
    return new FencedBlock(name, line, language, text, comment);
  }

  /** Returns where the links and the pictures point. */
  List<String> destinations() {
    return Stream.concat(
            all(Link.class).map(Link::getDestination), all(Image.class).map(Image::getDestination))
        .toList();
  }

  /** Returns the anchors that GitHub makes of the headings. */
  List<String> anchors() {
    return all(Heading.class)
        .map(heading -> String.join("", within(heading).map(ManualPage::literal).toList()))
        .map(title -> title.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").replace(' ', '-'))
        .toList();
  }

  /** Returns what stands between backquotes in the prose and the tables. */
  List<String> codeSpans() {
    return all(Code.class).map(Code::getLiteral).toList();
  }

  private static String literal(Node node) {
    return node instanceof Text text
        ? text.getLiteral()
        : node instanceof Code code ? code.getLiteral() : "";
  }

  private <T extends Node> Stream<T> all(Class<T> kind) {
    return within(document).filter(kind::isInstance).map(kind::cast);
  }

  private static Stream<Node> within(Node parent) {
    return Stream.iterate(parent.getFirstChild(), child -> child != null, Node::getNext)
        .flatMap(child -> Stream.concat(Stream.of(child), within(child)));
  }

  @Override
  public String toString() {
    return name;
  }
}
