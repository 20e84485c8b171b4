<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.ingot</groupId>
    <artifactId>ingot-parent</artifactId>
    <version>0.2.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <!-- Gradle looks for the plugin with the id dev.ingot under this name. -->
  <artifactId>dev.ingot.gradle.plugin</artifactId>
  <description>Turns the models in src/main/models into typed classes, in a Gradle build.</description>

  <properties>
    <ingot.module>dev.ingot.gradle</ingot.module>
  </properties>

  <dependencies>
    <!-- The plugin resolves the compiler for a process of its own, away from other plugins' libraries. -->
    <dependency>
      <groupId>dev.ingot</groupId>
      <artifactId>ingot-compiler</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>dev.gradleplugins</groupId>
      <artifactId>gradle-api</artifactId>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifest>
              <addDefaultImplementationEntries>true</addDefaultImplementationEntries>
            </manifest>
          </archive>
        </configuration>
      </plugin>
      <!-- The test builds src/it/consumer as a user would, against a repository of its own. -->
      <plugin>
        <artifactId>maven-invoker-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>install</goal>
            </goals>
            <configuration>
              <scope>test</scope>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <executions>
          <execution>
            <id>default-test</id>
            <phase>integration-test</phase>
            <configuration>
              <classpathDependencyExcludes>dev.gradleplugins:gradle-api</classpathDependencyExcludes>
              <systemPropertyVariables>
                <ingot.build>${project.build.directory}</ingot.build>
              </systemPropertyVariables>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
