<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>cuda</id>
  <baseDirectory>ingot-${project.version}</baseDirectory>
  <dependencySets>
    <dependencySet>
      <outputDirectory>lib/cuda</outputDirectory>
      <useProjectArtifact>false</useProjectArtifact>
      <useTransitiveFiltering>true</useTransitiveFiltering>
      <fileMode>644</fileMode>
      <includes>
        <include>dev.ingot:ingot-runtime-cuda</include>
      </includes>
    </dependencySet>
  </dependencySets>
</assembly>
