package dev.ingot.contracts.manual;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.maven.GenerateMojo;
import java.io.Reader;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.maven.model.Dependency;
import org.apache.maven.model.Model;
import org.apache.maven.model.Plugin;
import org.apache.maven.model.PluginExecution;
import org.apache.maven.model.io.xpp3.MavenXpp3Reader;
import org.codehaus.plexus.classworlds.ClassWorld;
import org.codehaus.plexus.component.configurator.BasicComponentConfigurator;
import org.codehaus.plexus.configuration.xml.XmlPlexusConfiguration;
import org.codehaus.plexus.util.xml.Xpp3Dom;

/** Reads an {@code xml} block as Maven would: a part of a pom, or settings of the plugin. */
final class PomText {
  /** What surrounds each first element. Any other is a setting. */
  private static final Map<String, String> PLACES =
      Map.of(
          "dependencies", "%s",
          "dependencyManagement", "%s",
          "build", "%s",
          "dependency", "<dependencies>%s</dependencies>",
          "plugin", "<build><plugins>%s</plugins></build>");

  private static final String SETTINGS =
      "<build><plugins><plugin><configuration>%s</configuration></plugin></plugins></build>";

  private PomText() {}

  static void parse(String text) throws Exception {
    String first = text.replaceFirst("(?s).*?<(\\w+).*", "$1");
    String content = PLACES.getOrDefault(first, SETTINGS).formatted(text);
    Model pom =
        new MavenXpp3Reader()
            .read(
                new StringReader(
                    first.equals("project") ? text : "<project>" + content + "</project>"));
    List<Dependency> dependencies = new ArrayList<>(pom.getDependencies());
    if (pom.getDependencyManagement() != null) {
      dependencies.addAll(pom.getDependencyManagement().getDependencies());
    }
    for (Dependency dependency : dependencies) {
      checkArtifact(dependency.getGroupId(), dependency.getArtifactId(), dependency.getVersion());
    }
    for (Plugin plugin : pom.getBuild() == null ? List.<Plugin>of() : pom.getBuild().getPlugins()) {
      if (plugin.getArtifactId() != null) {
        checkArtifact(plugin.getGroupId(), plugin.getArtifactId(), plugin.getVersion());
      }
      configure(plugin.getConfiguration());
      for (PluginExecution execution : plugin.getExecutions()) {
        assertThat(execution.getGoals()).containsExactly("generate");
        configure(execution.getConfiguration());
      }
    }
  }

  private static void checkArtifact(String group, String artifact, String version)
      throws Exception {
    Model root = read(ManualPage.ROOT);
    List<String> artifacts = new ArrayList<>();
    for (String module : root.getModules()) {
      artifacts.add(read(ManualPage.ROOT.resolve(module)).getArtifactId());
    }
    assertThat(group).isEqualTo(root.getGroupId());
    assertThat(artifact).isIn(artifacts);
    // Under the BOM, a dependency has no version.
    assertThat(Stream.ofNullable(version)).isSubsetOf(root.getVersion());
  }

  private static void configure(Object settings) throws Exception {
    if (settings instanceof Xpp3Dom elements) {
      try (ClassWorld world = new ClassWorld("plugin", GenerateMojo.class.getClassLoader())) {
        new BasicComponentConfigurator()
            .configureComponent(
                new GenerateMojo(), new XmlPlexusConfiguration(elements), world.getRealm("plugin"));
      }
    }
  }

  private static Model read(Path module) throws Exception {
    try (Reader pom = Files.newBufferedReader(module.resolve("pom.xml"))) {
      return new MavenXpp3Reader().read(pom);
    }
  }
}
