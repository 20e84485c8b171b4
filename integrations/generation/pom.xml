<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.ingot</groupId>
    <artifactId>ingot-parent</artifactId>
    <version>0.2.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>ingot-generation</artifactId>
  <description>Text generation with a compiled language model, and tokenizers.</description>

  <properties>
    <ingot.module>dev.ingot.generation</ingot.module>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.ingot</groupId>
      <artifactId>ingot-runtime</artifactId>
    </dependency>
    <!-- Only its native library is used. The rest of DJL, left out here, has the telemetry and the downloads.
         The version is that of LangChain4j's own embedding models, which an application may have too. -->
    <dependency>
      <groupId>ai.djl.huggingface</groupId>
      <artifactId>tokenizers</artifactId>
      <version>${tokenizers.version}</version>
      <exclusions>
        <exclusion>
          <groupId>ai.djl</groupId>
          <artifactId>api</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>com.google.code.gson</groupId>
      <artifactId>gson</artifactId>
    </dependency>
    <dependency>
      <groupId>commons-io</groupId>
      <artifactId>commons-io</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.ingot</groupId>
      <artifactId>ingot-compiler</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
