<?xml version="1.0"?>
<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN"
  "https://checkstyle.org/dtds/configuration_1_3.dtd">
<!-- Layout is the formatter's business. These checks are about names, size and structure. -->
<module name="Checker">
  <!-- Checkstyle cannot parse a module descriptor. -->
  <module name="BeforeExecutionExclusionFileFilter">
    <property name="fileNamePattern" value="module-info\.java$"/>
  </module>
  <module name="FileLength">
    <property name="max" value="500"/>
  </module>
  <module name="JavadocPackage"/>
  <module name="SuppressionSingleFilter">
    <property name="files" value="[\\/]src[\\/]test[\\/]"/>
    <property name="checks" value="JavadocPackage|MissingJavadocType"/>
  </module>
  <!-- Its native methods have JNA's names. -->
  <module name="SuppressionSingleFilter">
    <property name="files" value="BareJna\.java"/>
    <property name="checks" value="MethodName"/>
  </module>
  <module name="TreeWalker">
    <module name="AvoidStarImport"/>
    <module name="UnusedImports"/>
    <module name="UnusedLocalVariable"/>
    <module name="NeedBraces"/>
    <module name="OneTopLevelClass"/>
    <module name="MissingJavadocType"/>
    <module name="EmptyCatchBlock">
      <property name="commentFormat" value="\w"/>
    </module>
    <module name="EqualsHashCode"/>
    <module name="FallThrough"/>
    <module name="FinalClass"/>
    <module name="ModifierOrder"/>
    <module name="RedundantModifier"/>
    <module name="SimplifyBooleanExpression"/>
    <module name="SimplifyBooleanReturn"/>
    <module name="StringLiteralEquality"/>
    <module name="MethodLength">
      <property name="max" value="70"/>
    </module>
    <module name="ConstantName"/>
    <module name="LocalVariableName"/>
    <module name="MemberName"/>
    <module name="MethodName"/>
    <module name="ParameterName"/>
    <module name="PackageName">
      <property name="format" value="^dev\.ingot(\.(?!util\b|impl\b|common\b)[a-z][a-z0-9]*)*$"/>
    </module>
    <module name="TypeName">
      <property name="format" value="^(?!.*(Manager|Helper|Utils?|Impl)$)[A-Z][a-zA-Z0-9]*$"/>
    </module>
  </module>
</module>
