<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.langchain4j.sandbox</groupId>
    <artifactId>langchain4j-sandbox-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>langchain4j-sandbox-pandastack</artifactId>
  <name>langchain4j-sandbox PandaStack</name>

  <properties>
    <module.name>dev.langchain4j.sandbox.pandastack</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.langchain4j.sandbox</groupId>
      <artifactId>langchain4j-sandbox-core</artifactId>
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
