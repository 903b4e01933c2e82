<!-- Maven Central alone. By default spark-submit also reads the local Maven repository, and fails
     where a build has left a POM there without its jar. -->
<ivysettings>
  <settings defaultResolver="central"/>
  <resolvers>
    <ibiblio name="central" m2compatible="true"/>
  </resolvers>
</ivysettings>
