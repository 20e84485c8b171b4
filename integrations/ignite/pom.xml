<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.ingot</groupId>
    <artifactId>ingot-parent</artifactId>
    <version>0.2.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>ingot-ignite</artifactId>
  <description>Keeps tables on servers that run Apache Ignite.</description>

  <properties>
    <ingot.module>dev.ingot.ignite</ingot.module>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.ingot</groupId>
      <artifactId>ingot-runtime</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.ignite</groupId>
      <artifactId>ignite-core</artifactId>
      <version>2.18.0</version>
    </dependency>
    <dependency>
      <groupId>dev.ingot</groupId>
      <artifactId>ingot-executor</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- Servers take seconds to start, so all tests share two. -->
          <forkCount>1</forkCount>
          <argLine>@conf/jvm.options ${ingot.test.jvm}</argLine>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
