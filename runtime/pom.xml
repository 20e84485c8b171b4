<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.ingot</groupId>
    <artifactId>ingot-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>ingot-runtime</artifactId>
  <description>All that a compiled model needs to run.</description>

  <properties>
    <javacpp.version>1.5.13</javacpp.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.ingot</groupId>
      <artifactId>ingot-ops</artifactId>
    </dependency>
    <dependency>
      <groupId>org.bytedeco</groupId>
      <artifactId>dnnl</artifactId>
      <version>3.11-${javacpp.version}</version>
    </dependency>
    <dependency>
      <groupId>org.bytedeco</groupId>
      <artifactId>dnnl</artifactId>
      <version>3.11-${javacpp.version}</version>
      <classifier>${ingot.native.classifier}</classifier>
    </dependency>
    <dependency>
      <groupId>org.bytedeco</groupId>
      <artifactId>opencl</artifactId>
      <version>3.0-${javacpp.version}</version>
    </dependency>
    <dependency>
      <groupId>org.bytedeco</groupId>
      <artifactId>opencl</artifactId>
      <version>3.0-${javacpp.version}</version>
      <classifier>${ingot.native.classifier}</classifier>
    </dependency>
    <dependency>
      <groupId>org.bytedeco</groupId>
      <artifactId>javacpp</artifactId>
      <version>${javacpp.version}</version>
    </dependency>
    <dependency>
      <groupId>org.bytedeco</groupId>
      <artifactId>javacpp</artifactId>
      <version>${javacpp.version}</version>
      <classifier>${ingot.native.classifier}</classifier>
    </dependency>
    <dependency>
      <groupId>net.java.dev.jna</groupId>
      <artifactId>jna</artifactId>
      <version>5.19.1</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <!-- A jar's stored plans serve only the runtime with this digest. -->
          <execution>
            <id>digest</id>
            <phase>process-classes</phase>
            <goals>
              <goal>java</goal>
            </goals>
            <configuration>
              <mainClass>dev.ingot.desugar.SourceDigest</mainClass>
              <arguments>
                <argument>${project.build.outputDirectory}/dev/ingot/runtime/aot/build.digest</argument>
                <argument>${maven.multiModuleProjectDirectory}/runtime</argument>
                <argument>${maven.multiModuleProjectDirectory}/ir/ops</argument>
              </arguments>
              <includePluginDependencies>true</includePluginDependencies>
              <includeProjectDependencies>false</includeProjectDependencies>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- CallTest counts allocations, which escape analysis could hide. -->
          <argLine>${ingot.test.jvm} -XX:-DoEscapeAnalysis</argLine>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
