<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.langchain4j.sandbox</groupId>
    <artifactId>langchain4j-sandbox-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>langchain4j-sandbox-docker</artifactId>
  <name>langchain4j-sandbox Docker</name>

  <properties>
    <module.name>dev.langchain4j.sandbox.docker</module.name>
    <test.jit>${test.jit.streaming}</test.jit>
    <docker-java.version>3.7.1</docker-java.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.langchain4j.sandbox</groupId>
      <artifactId>langchain4j-sandbox-core</artifactId>
    </dependency>
    <dependency>
      <!-- It brings BouncyCastle, which this library does not use. That is not excluded here, because
           an application that makes its own client for an engine behind TLS would lose it. -->
      <groupId>com.github.docker-java</groupId>
      <artifactId>docker-java-core</artifactId>
      <version>${docker-java.version}</version>
    </dependency>
    <dependency>
      <groupId>com.github.docker-java</groupId>
      <artifactId>docker-java-transport-zerodep</artifactId>
      <version>${docker-java.version}</version>
    </dependency>
    <dependency>
      <!-- docker-java brings it too, but only through commons-compress. -->
      <groupId>commons-codec</groupId>
      <artifactId>commons-codec</artifactId>
      <version>1.19.0</version>
    </dependency>
    <dependency>
      <!-- docker-java's Request carries these annotations, and javac warns if it cannot find them. -->
      <groupId>org.immutables</groupId>
      <artifactId>value-annotations</artifactId>
      <version>2.10.1</version>
      <scope>provided</scope>
    </dependency>

    <dependency>
      <groupId>dev.langchain4j.sandbox</groupId>
      <artifactId>langchain4j-sandbox-core</artifactId>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.langchain4j</groupId>
      <artifactId>langchain4j-open-ai</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <!-- Tests of the sweep and of removing images affect the whole engine, so they run by themselves. -->
        <executions>
          <execution>
            <id>default</id>
            <configuration>
              <excludedGroups>alone</excludedGroups>
              <!-- The contracts on runc take longest, so they must start early. -->
              <runOrder>reversealphabetical</runOrder>
            </configuration>
          </execution>
          <execution>
            <id>alone</id>
            <goals>
              <goal>integration-test</goal>
            </goals>
            <configuration>
              <groups>alone</groups>
              <forkCount>1</forkCount>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- scripts/test runs that execution by name, while nothing else uses the engine. -->
    <profile>
      <id>engine-is-shared</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-failsafe-plugin</artifactId>
            <executions>
              <execution>
                <id>alone</id>
                <phase>none</phase>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
