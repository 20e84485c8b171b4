<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.ingot</groupId>
    <artifactId>ingot-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>ingot-build</artifactId>
  <packaging>pom</packaging>
  <description>The tools that only Ingot's own build uses.</description>

  <modules>
    <module>desugar</module>
  </modules>

  <properties>
    <ingot.unpublished>true</ingot.unpublished>
  </properties>
</project>
