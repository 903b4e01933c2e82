<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0"
          xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
          xsi:schemaLocation="http://maven.apache.org/ASSEMBLY/2.2.0 https://maven.apache.org/xsd/assembly-2.2.0.xsd">
  <id>archive</id>
  <formats>
    <format>tar.gz</format>
  </formats>
  <files>
    <file>
      <source>${project.build.directory}/backfill.jar</source>
    </file>
    <file>
      <!-- local.sh asks Maven for the Spark and Delta that it names. -->
      <source>pom.xml</source>
      <outputDirectory>submit-scripts/lib</outputDirectory>
    </file>
  </files>
  <fileSets>
    <fileSet>
      <directory>${project.basedir}</directory>
      <includes>
        <include>README.md</include>
        <include>conf/**</include>
        <include>docs/**</include>
        <include>sample-data/**</include>
        <include>submit-scripts/**</include>
      </includes>
      <excludes>
        <exclude>sample-data/warehouse/**</exclude>
      </excludes>
    </fileSet>
  </fileSets>
</assembly>
