<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.ingot</groupId>
    <artifactId>ingot-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>ingot-runtime</artifactId>
  <description>All that a compiled model needs to run.</description>

  <dependencies>
    <dependency>
      <groupId>dev.ingot</groupId>
      <artifactId>ingot-tensor</artifactId>
    </dependency>
  </dependencies>
</project>
