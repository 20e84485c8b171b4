<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>linux-x86_64</id>
  <baseDirectory>ingot-${project.version}</baseDirectory>
  <componentDescriptors>
    <componentDescriptor>src/assembly/cuda.xml</componentDescriptor>
  </componentDescriptors>
  <dependencySets>
    <dependencySet>
      <outputDirectory>lib/cuda</outputDirectory>
      <useProjectArtifact>false</useProjectArtifact>
      <useStrictFiltering>true</useStrictFiltering>
      <fileMode>644</fileMode>
      <includes>
        <include>org.jcuda:*:jar:linux-x86_64:*</include>
      </includes>
    </dependencySet>
  </dependencySets>
</assembly>
