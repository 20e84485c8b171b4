<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.ingot</groupId>
    <artifactId>ingot-parent</artifactId>
    <version>0.2.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>ingot-spark</artifactId>
  <description>Applies compiled models to Datasets, and runs scoring jobs on Apache Spark.</description>

  <properties>
    <ingot.module>dev.ingot.spark</ingot.module>
  </properties>

  <dependencies>
    <!-- First, so that Spark's versions of shared libraries win, as they do on a cluster. -->
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.13</artifactId>
      <version>4.3.0</version>
      <scope>provided</scope>
      <exclusions>
        <!-- Only streaming needs these 65 MB. -->
        <exclusion>
          <groupId>org.rocksdb</groupId>
          <artifactId>rocksdbjni</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>dev.ingot</groupId>
      <artifactId>ingot-executor</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- Spark takes seconds to start, so all tests share one, with the quicker JIT. -->
          <forkCount>1</forkCount>
          <argLine>@conf/jvm.options -Dlog4j2.configurationFile=conf/log4j2.properties ${ingot.test.jvm}</argLine>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
