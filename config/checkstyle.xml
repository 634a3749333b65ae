<?xml version="1.0"?>
<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN"
    "https://checkstyle.org/dtds/configuration_1_3.dtd">
<!-- Layout belongs to the formatter. These rules are about names, size and likely mistakes. -->
<module name="Checker">
  <property name="charset" value="UTF-8"/>
  <module name="FileLength">
    <property name="max" value="700"/>
  </module>
  <module name="TreeWalker">
    <module name="AvoidStarImport"/>
    <module name="UnusedImports"/>
    <module name="UnusedLocalVariable"/>
    <module name="NeedBraces"/>
    <module name="EmptyCatchBlock"/>
    <module name="EmptyStatement"/>
    <module name="EqualsHashCode"/>
    <module name="FallThrough"/>
    <module name="FinalClass"/>
    <module name="HideUtilityClassConstructor"/>
    <module name="ModifierOrder"/>
    <module name="MultipleVariableDeclarations"/>
    <module name="OneTopLevelClass"/>
    <module name="SimplifyBooleanExpression"/>
    <module name="SimplifyBooleanReturn"/>
    <module name="StringLiteralEquality"/>
    <module name="UpperEll"/>
    <module name="MethodLength">
      <property name="max" value="100"/>
    </module>
    <module name="LocalVariableName"/>
    <module name="MemberName"/>
    <module name="ParameterName"/>
    <module name="TypeName">
      <property name="format" value="^(?!.*(Manager|Helper|Utils?|Impl)$)[A-Z][A-Za-z0-9]*$"/>
    </module>
    <module name="MissingJavadocType"/>
    <!-- Every public member of the API states its contract. -->
    <module name="MissingJavadocMethod">
      <property name="id" value="api"/>
    </module>
    <module name="JavadocVariable">
      <property name="id" value="api"/>
      <property name="accessModifiers" value="public"/>
    </module>
  </module>
  <module name="SuppressionSingleFilter">
    <property name="id" value="api"/>
    <property name="files" value="[\\/](dev[\\/]sluice[\\/](internal|cli|benchmarks)|src[\\/](test|it))[\\/]"/>
  </module>
</module>
