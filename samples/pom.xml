<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.ingot</groupId>
    <artifactId>ingot-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>ingot-samples</artifactId>
  <description>Small programs and graphs that the docs quote and the build runs.</description>

  <dependencies>
    <dependency>
      <groupId>dev.ingot</groupId>
      <artifactId>ingot-compiler</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.ingot</groupId>
      <artifactId>ingot-junit</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
