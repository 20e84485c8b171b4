<?xml version="1.0" encoding="UTF-8"?>
<!-- Has Eclipse and VS Code run the goal when they import a project, and when a file changes. -->
<lifecycleMappingMetadata>
  <pluginExecutions>
    <pluginExecution>
      <pluginExecutionFilter>
        <goals>
          <goal>generate</goal>
        </goals>
      </pluginExecutionFilter>
      <action>
        <execute>
          <runOnConfiguration>true</runOnConfiguration>
          <runOnIncremental>true</runOnIncremental>
        </execute>
      </action>
    </pluginExecution>
  </pluginExecutions>
</lifecycleMappingMetadata>
