<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.ingot</groupId>
    <artifactId>ingot-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>ingot-executor</artifactId>
  <description>Jobs over files: job files, feeds, workers and scoring.</description>

  <properties>
    <ingot.module>dev.ingot.executor</ingot.module>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.ingot</groupId>
      <artifactId>ingot-compiler</artifactId>
    </dependency>
    <dependency>
      <groupId>com.google.protobuf</groupId>
      <artifactId>protobuf-java</artifactId>
    </dependency>
    <!-- Prints floats: before Java 19, the JDK is slow and not always shortest. This is Spark's version. -->
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-core</artifactId>
      <version>2.21.2</version>
    </dependency>
    <dependency>
      <groupId>org.apache.commons</groupId>
      <artifactId>commons-csv</artifactId>
      <version>1.14.1</version>
    </dependency>
    <dependency>
      <groupId>org.apache.commons</groupId>
      <artifactId>commons-compress</artifactId>
      <version>1.28.0</version>
    </dependency>
    <dependency>
      <groupId>commons-io</groupId>
      <artifactId>commons-io</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- The schema becomes a descriptor among the resources. No Java is generated. -->
      <plugin>
        <groupId>io.github.ascopes</groupId>
        <artifactId>protobuf-maven-plugin</artifactId>
        <version>3.10.3</version>
        <configuration>
          <protocVersion>4.33.5</protocVersion>
          <javaEnabled>false</javaEnabled>
          <ignoreProjectDependencies>true</ignoreProjectDependencies>
          <registerAsCompilationRoot>false</registerAsCompilationRoot>
          <incrementalCompilation>false</incrementalCompilation>
          <outputDescriptorFile>${project.build.outputDirectory}/dev/ingot/executor/conf/job.desc</outputDescriptorFile>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>generate</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
