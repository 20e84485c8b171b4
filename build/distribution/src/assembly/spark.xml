<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>spark</id>
  <baseDirectory>ingot-${project.version}</baseDirectory>
  <fileSets>
    <fileSet>
      <directory>../../integrations/spark/conf</directory>
      <outputDirectory>lib/spark</outputDirectory>
      <fileMode>644</fileMode>
      <directoryMode>755</directoryMode>
    </fileSet>
  </fileSets>
  <dependencySets>
    <dependencySet>
      <outputDirectory>lib/spark</outputDirectory>
      <useProjectArtifact>false</useProjectArtifact>
      <useTransitiveFiltering>true</useTransitiveFiltering>
      <fileMode>644</fileMode>
      <includes>
        <include>dev.ingot:ingot-spark</include>
      </includes>
    </dependencySet>
  </dependencySets>
</assembly>
