<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>macosx-x86_64</id>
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
          <include>native/lib/osx-x86_64/**</include>
        </includes>
      </unpackOptions>
    </dependencySet>
  </dependencySets>
</assembly>
