<?xml version="1.0" encoding="UTF-8"?>
<!-- The tokenizers' jar without the libraries of other systems, which are three quarters of it. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>tokenizers</id>
  <includeBaseDirectory>false</includeBaseDirectory>
  <dependencySets>
    <dependencySet>
      <useProjectArtifact>false</useProjectArtifact>
      <includes>
        <include>ai.djl.huggingface:tokenizers</include>
      </includes>
      <unpack>true</unpack>
      <unpackOptions>
        <includes>
          <include>ai/**</include>
          <include>native/lib/${ingot.tokenizers.platform}/**</include>
        </includes>
      </unpackOptions>
    </dependencySet>
  </dependencySets>
</assembly>
