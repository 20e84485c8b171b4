<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>ignite</id>
  <baseDirectory>ingot-${project.version}</baseDirectory>
  <fileSets>
    <fileSet>
      <directory>../../integrations/ignite/conf</directory>
      <outputDirectory>lib/ignite</outputDirectory>
      <fileMode>644</fileMode>
      <directoryMode>755</directoryMode>
    </fileSet>
  </fileSets>
  <dependencySets>
    <dependencySet>
      <outputDirectory>lib/ignite</outputDirectory>
      <useProjectArtifact>false</useProjectArtifact>
      <useTransitiveFiltering>true</useTransitiveFiltering>
      <fileMode>644</fileMode>
      <includes>
        <include>dev.ingot:ingot-ignite</include>
      </includes>
    </dependencySet>
  </dependencySets>
</assembly>
