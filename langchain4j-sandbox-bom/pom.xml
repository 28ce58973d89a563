<?xml version="1.0" encoding="UTF-8"?>
<!-- It has no parent, since importing it would then also fix the versions of the parent's libraries. -->
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>dev.langchain4j.sandbox</groupId>
  <artifactId>langchain4j-sandbox-bom</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>
  <name>langchain4j-sandbox BOM</name>
  <description>Keeps the modules of langchain4j-sandbox at one version</description>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>dev.langchain4j.sandbox</groupId>
        <artifactId>langchain4j-sandbox-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.langchain4j.sandbox</groupId>
        <artifactId>langchain4j-sandbox-core</artifactId>
        <version>${project.version}</version>
        <type>test-jar</type>
      </dependency>
      <dependency>
        <groupId>dev.langchain4j.sandbox</groupId>
        <artifactId>langchain4j-sandbox-docker</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.langchain4j.sandbox</groupId>
        <artifactId>langchain4j-sandbox-kubernetes</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.langchain4j.sandbox</groupId>
        <artifactId>langchain4j-sandbox-agentcore</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.langchain4j.sandbox</groupId>
        <artifactId>langchain4j-sandbox-pandastack</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.langchain4j.sandbox</groupId>
        <artifactId>langchain4j-sandbox-spring-boot-starter</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.1.4</version>
        </plugin>
        <!-- These let `mvn dependency:build-classpath` and `mvn spotless:apply` run over all the modules. -->
        <plugin>
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.8.1</version>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.11.0</version>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
