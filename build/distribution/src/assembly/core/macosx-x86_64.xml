<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>macosx-x86_64</id>
  <baseDirectory>ingot-${project.version}</baseDirectory>
  <componentDescriptors>
    <componentDescriptor>src/assembly/core.xml</componentDescriptor>
  </componentDescriptors>
  <files>
    <file>
      <source>${project.build.directory}/${ingot.tokenizers.jar}-macosx-x86_64.jar</source>
      <outputDirectory>lib/cli</outputDirectory>
      <fileMode>644</fileMode>
    </file>
  </files>
  <dependencySets>
    <dependencySet>
      <outputDirectory>lib/runtime</outputDirectory>
      <useProjectArtifact>false</useProjectArtifact>
      <useStrictFiltering>true</useStrictFiltering>
      <fileMode>644</fileMode>
      <includes>
        <include>org.bytedeco:*:jar:macosx-x86_64:*</include>
      </includes>
    </dependencySet>
  </dependencySets>
</assembly>
