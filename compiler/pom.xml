<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.ingot</groupId>
    <artifactId>ingot-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>ingot-compiler</artifactId>
  <description>The pass pipeline, inspection and the public API.</description>

  <properties>
    <ingot.module>dev.ingot.compiler</ingot.module>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.ingot</groupId>
      <artifactId>ingot-onnx</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.ingot</groupId>
      <artifactId>ingot-patterns</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.ingot</groupId>
      <artifactId>ingot-codegen</artifactId>
    </dependency>
    <dependency>
      <groupId>com.google.code.gson</groupId>
      <artifactId>gson</artifactId>
    </dependency>
    <dependency>
      <groupId>io.github.java-diff-utils</groupId>
      <artifactId>java-diff-utils</artifactId>
    </dependency>
    <dependency>
      <groupId>org.eclipse.elk</groupId>
      <artifactId>org.eclipse.elk.alg.layered</artifactId>
    </dependency>
    <dependency>
      <groupId>org.eclipse.xtext</groupId>
      <artifactId>org.eclipse.xtext.xbase.lib</artifactId>
      <scope>runtime</scope>
    </dependency>
    <!-- For ELK, whose own dependency on it is excluded. -->
    <dependency>
      <groupId>com.google.guava</groupId>
      <artifactId>guava</artifactId>
    </dependency>
    <dependency>
      <groupId>com.microsoft.onnxruntime</groupId>
      <artifactId>onnxruntime</artifactId>
    </dependency>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.ingot</groupId>
      <artifactId>ingot-runtime-cuda</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.ingot</groupId>
      <artifactId>ingot-onnx</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
