package dev.ingot.distribution;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.xpath.XPathConstants;
import javax.xml.xpath.XPathFactory;
import org.junit.jupiter.api.Test;
import org.w3c.dom.Document;
import org.w3c.dom.NodeList;

class BomTest {
  @Test
  void listsEveryPublishedModule() throws Exception {
    List<String> published = new ArrayList<>();
    for (String module : select(".", "/project/modules/module")) {
      published.addAll(select(module, "/project[not(properties/ingot.unpublished)]/artifactId"));
    }
    published.remove("ingot-bom");
    assertThat(select("build/bom", "//dependencyManagement//artifactId"))
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(published);
  }

  private static List<String> select(String module, String query) throws Exception {
    Document pom =
        DocumentBuilderFactory.newInstance()
            .newDocumentBuilder()
            .parse(new File("../../" + module + "/pom.xml"));
    NodeList found =
        (NodeList)
            XPathFactory.newInstance().newXPath().evaluate(query, pom, XPathConstants.NODESET);
    return IntStream.range(0, found.getLength())
        .mapToObj(i -> found.item(i).getTextContent())
        .toList();
  }
}
