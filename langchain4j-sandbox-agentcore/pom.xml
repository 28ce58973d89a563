<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.langchain4j.sandbox</groupId>
    <artifactId>langchain4j-sandbox-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>langchain4j-sandbox-agentcore</artifactId>
  <name>langchain4j-sandbox Bedrock AgentCore</name>

  <properties>
    <module.name>dev.langchain4j.sandbox.agentcore</module.name>
    <aws-sdk.version>2.40.2</aws-sdk.version>
    <!-- In so small a heap, G1 starts a collection for nearly every batch of a file. -->
    <argLine>-Xms256m -Xmx256m -XX:+UseSerialGC -XX:+ExitOnOutOfMemoryError ${test.jit.streaming} ${test.patience}</argLine>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.langchain4j.sandbox</groupId>
      <artifactId>langchain4j-sandbox-core</artifactId>
    </dependency>
    <dependency>
      <groupId>software.amazon.awssdk</groupId>
      <artifactId>bedrockagentcore</artifactId>
      <version>${aws-sdk.version}</version>
    </dependency>
    <dependency>
      <groupId>software.amazon.awssdk</groupId>
      <artifactId>netty-nio-client</artifactId>
      <version>${aws-sdk.version}</version>
    </dependency>

    <dependency>
      <groupId>dev.langchain4j.sandbox</groupId>
      <artifactId>langchain4j-sandbox-core</artifactId>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
