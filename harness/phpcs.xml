<?xml version="1.0"?>
<ruleset name="cachetest">
  <!-- A bridge, and a store that is run as a command, are each one file. -->
  <rule ref="PSR12">
    <exclude name="PSR1.Classes.ClassDeclaration"/>
    <exclude name="PSR1.Files.SideEffects"/>
  </rule>
</ruleset>
