<?xml version="1.0" encoding="UTF-8"?>
<!-- What the archives in the folder cuda have in common. -->
<component xmlns="http://maven.apache.org/ASSEMBLY-COMPONENT/2.2.0">
  <dependencySets>
    <dependencySet>
      <outputDirectory>lib/cuda</outputDirectory>
      <useProjectArtifact>false</useProjectArtifact>
      <useTransitiveFiltering>true</useTransitiveFiltering>
      <fileMode>644</fileMode>
      <includes>
        <include>dev.ingot:ingot-runtime-cuda</include>
      </includes>
      <excludes>
        <exclude>org.jcuda:jcuda-natives</exclude>
      </excludes>
    </dependencySet>
  </dependencySets>
</component>
