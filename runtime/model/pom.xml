<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.ingot</groupId>
    <artifactId>ingot-parent</artifactId>
    <version>0.2.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>ingot-runtime</artifactId>
  <description>Loads and calls a compiled model, and brings all that it needs to run.</description>

  <dependencies>
    <dependency>
      <groupId>dev.ingot</groupId>
      <artifactId>ingot-runtime-onednn</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.ingot</groupId>
      <artifactId>ingot-runtime-tables</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <!-- A jar's stored plans serve only the runtime with this digest. -->
          <execution>
            <id>digest</id>
            <phase>process-classes</phase>
            <goals>
              <goal>java</goal>
            </goals>
            <configuration>
              <mainClass>dev.ingot.desugar.SourceDigest</mainClass>
              <arguments>
                <argument>${project.build.outputDirectory}/dev/ingot/runtime/aot/build.digest</argument>
                <argument>${maven.multiModuleProjectDirectory}/runtime</argument>
                <argument>${maven.multiModuleProjectDirectory}/ir/ops</argument>
                <argument>${maven.multiModuleProjectDirectory}/tensor</argument>
              </arguments>
              <includePluginDependencies>true</includePluginDependencies>
              <includeProjectDependencies>false</includeProjectDependencies>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- CallTest counts allocations, which escape analysis could hide. -->
          <argLine>${ingot.test.jvm} -XX:-DoEscapeAnalysis</argLine>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
