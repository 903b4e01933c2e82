# Sourced by .ci/stages.sh: real YARN, HDFS, S3, catalogs and a scheduler, all on loopback.
# shellcheck disable=SC2034  # The stages use what the functions set.

platforms=$PWD/.ci/platforms

# jars_of PROFILE: copies the jars of a profile of platforms/pom.xml into $work/PROFILE.
jars_of() {
  maven --quiet --file "$platforms/pom.xml" "-P$1" dependency:copy-dependencies "-DoutputDirectory=$work/$1"
}

# serve NAME PORT COMMAND...: starts it in the background, and waits until it listens.
serve() {
  "${@:3}" > "$work/$1.log" 2>&1 &
  servers+=($!)
  await "$1 listens" is_listening "$2"
}

# await WHAT COMMAND...
await() {
  local until=$((SECONDS + 600)) server
  until "${@:2}"; do
    for server in "${servers[@]}"; do
      kill -0 "$server" || fail "a server ended before $1"
    done
    [ $SECONDS -lt $until ] || fail "ten minutes passed before $1"

    sleep 0.5
  done
}

# An S3 server with the bucket my-bucket. Sets $s3.
start_s3() {
  local port
  port=$(free_port)
  s3=http://127.0.0.1:$port
  export AWS_ACCESS_KEY_ID=test-access-key AWS_SECRET_ACCESS_KEY=test-secret-key AWS_REGION=us-east-1
  [ -f target/tools/s3proxy.jar ] || maven --quiet generate-test-resources
  printf '%s\n' "s3proxy.endpoint=$s3" s3proxy.authorization=none s3proxy.ignore-unknown-headers=true \
    jclouds.provider=transient jclouds.identity=unused jclouds.credential=unused > "$work/s3proxy.conf"
  serve s3 "$port" java -XX:TieredStopAtLevel=1 -jar target/tools/s3proxy.jar --properties "$work/s3proxy.conf"
  await "the bucket is made" s3_request '' --request PUT
}

# s3_request KEY CURL_OPTION...
s3_request() {
  curl --silent --fail --noproxy '*' "${@:2}" "$s3/my-bucket/$1"
}

# Puts Delta and S3A among Spark's own jars, as EMR has them.
add_delta_and_s3a() {
  maven --quiet dependency:copy-dependencies "-DoutputDirectory=$SPARK_HOME/jars" \
    -DincludeGroupIds=io.delta,software.amazon,org.reactivestreams,org.wildfly
  maven --quiet dependency:copy-dependencies "-DoutputDirectory=$SPARK_HOME/jars" -DincludeArtifactIds=hadoop-aws
}

# hadoop_site FILE KEY=VALUE...
hadoop_site() {
  local setting
  {
    echo '<configuration>'
    for setting in "${@:2}"; do
      echo "<property><name>${setting%%=*}</name><value>${setting#*=}</value></property>"
    done
    echo '</configuration>'
  } > "$HADOOP_CONF_DIR/$1"
}

any_address() {
  echo "127.0.0.1:$(free_port)"
}

# Hadoop's own four daemons, with Spark's jars on every node. Sets $hadoop, a JVM that has Hadoop.
start_yarn() {
  jars_of hadoop
  export HADOOP_CONF_DIR=$work/hadoop-conf SPARK_CONF_DIR=$work/hadoop-conf HADOOP_HOME=$work
  JAVA_HOME=$(dirname "$(dirname "$(readlink -f "$(command -v java)")")")
  export JAVA_HOME
  mkdir "$HADOOP_CONF_DIR"
  cp "$platforms/log4j.properties" "$HADOOP_CONF_DIR"
  local names data resources node queue=yarn.scheduler.capacity
  names=$(free_port) data=$(free_port) resources=$(free_port) node=$(free_port)
  hadoop_site core-site.xml "fs.defaultFS=hdfs://127.0.0.1:$names" "hadoop.tmp.dir=$work/hadoop-data" \
    fs.s3.impl=org.apache.hadoop.fs.s3a.S3AFileSystem "fs.s3a.endpoint=$s3" "fs.s3a.endpoint.region=$AWS_REGION" \
    fs.s3a.path.style.access=true "fs.s3a.access.key=$AWS_ACCESS_KEY_ID" "fs.s3a.secret.key=$AWS_SECRET_ACCESS_KEY" \
    fs.s3a.aws.credentials.provider=org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider fs.s3a.input.stream.type=classic
  hadoop_site hdfs-site.xml dfs.replication=1 dfs.namenode.http-address=127.0.0.1:0 dfs.datanode.hostname=localhost \
    "dfs.datanode.address=127.0.0.1:$data" dfs.datanode.http.address=127.0.0.1:0 dfs.datanode.ipc.address=127.0.0.1:0
  hadoop_site yarn-site.xml "yarn.resourcemanager.address=127.0.0.1:$resources" \
    "yarn.resourcemanager.scheduler.address=$(any_address)" "yarn.resourcemanager.resource-tracker.address=$(any_address)" \
    "yarn.resourcemanager.admin.address=$(any_address)" "yarn.resourcemanager.webapp.address=$(any_address)" \
    yarn.nodemanager.hostname=127.0.0.1 "yarn.nodemanager.address=127.0.0.1:$node" \
    "yarn.nodemanager.localizer.address=$(any_address)" "yarn.nodemanager.webapp.address=$(any_address)" \
    "yarn.nodemanager.log-dirs=$work/containers" yarn.nodemanager.resource.memory-mb=8192 \
    yarn.nodemanager.vmem-check-enabled=false yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage=100 \
    "yarn.nodemanager.env-whitelist=JAVA_HOME,PATH,HADOOP_CONF_DIR,SPARK_LOCAL_IP,AWS_EC2_METADATA_DISABLED"
  hadoop_site capacity-scheduler.xml $queue.root.queues=default $queue.root.default.capacity=100 $queue.maximum-am-resource-percent=1
  printf '%s\n' "spark.yarn.jars local:$SPARK_HOME/jars/*" "spark.executor.instances 1" "spark.executor.cores 2" \
    "spark.ui.enabled false" "spark.sql.shuffle.partitions 2" "spark.databricks.delta.snapshotPartitions 1" \
    "spark.driver.defaultJavaOptions $quick" "spark.executor.extraJavaOptions $quick" "spark.yarn.am.extraJavaOptions $quick" \
    > "$SPARK_CONF_DIR/spark-defaults.conf"

  hadoop=(java -XX:TieredStopAtLevel=1 @submit-scripts/lib/jvm.options -cp "$HADOOP_CONF_DIR:$work/hadoop/*")
  "${hadoop[@]}" org.apache.hadoop.hdfs.server.namenode.NameNode -format > "$work/format.log" 2>&1
  serve namenode "$names" "${hadoop[@]}" org.apache.hadoop.hdfs.server.namenode.NameNode
  serve datanode "$data" "${hadoop[@]}" org.apache.hadoop.hdfs.server.datanode.DataNode
  serve resourcemanager "$resources" "${hadoop[@]}" org.apache.hadoop.yarn.server.resourcemanager.ResourceManager
  serve nodemanager "$node" "${hadoop[@]}" org.apache.hadoop.yarn.server.nodemanager.NodeManager
}

# A cluster like EMR's, with the files in the bucket that emr-step.json names. Sets $step, its command.
prepare_emr_step() {
  prepare_to_submit
  install_from_debian jq /usr/bin/jq
  install_from_debian curl /usr/bin/curl
  install_spark 4.1
  add_delta_and_s3a
  start_s3
  start_yarn
  s3_request backfill/backfill.jar --upload-file "$BACKFILL_JAR"
  s3_request sample-data/orders.csv --upload-file sample-data/orders.csv
  local file
  for file in revenue.conf sql/revenue.sql sql/revenue-ignoring-refunds.sql; do
    s3_request "backfill/$file" --upload-file "conf/$file"
  done
  mapfile -t step < <(jq --raw-output '.[0].Args[]' submit-scripts/emr-step.json)
  step[0]=$SPARK_HOME/bin/${step[0]}
}

# Hive's metastore server, of the version that Spark ships, over Derby. Sets $metastore.
start_metastore() {
  local port
  port=$(free_port)
  metastore=thrift://127.0.0.1:$port
  serve metastore "$port" java -XX:TieredStopAtLevel=1 @submit-scripts/lib/jvm.options "-Dderby.system.home=$work" \
    -cp "$SPARK_HOME/jars/*" "$platforms/Metastore.java" "$port" "$work/hive"
}

# Iceberg's own REST server, over SQLite. Sets $rest.
start_rest_catalog() {
  local port
  port=$(free_port)
  rest=http://127.0.0.1:$port
  jars_of rest
  serve rest "$port" java -XX:TieredStopAtLevel=1 -cp "$work/rest/*" "$platforms/RestCatalog.java" "$port" "$work/lake"
}

# moto, an imitation of AWS's APIs. Sets $glue, and $python, which has botocore.
start_glue() {
  local port
  port=$(free_port)
  glue=http://127.0.0.1:$port python=$work/moto/bin/python
  micromamba create --yes --quiet --prefix "$work/moto" --channel conda-forge moto=5.1 flask flask-cors
  serve moto "$port" "$work/moto/bin/moto_server" --host 127.0.0.1 --port "$port"
}

# Its API server, DAG processor and scheduler, with the DAG that submit-scripts holds.
start_airflow() {
  local port
  port=$(free_port)
  micromamba create --yes --quiet --prefix "$work/airflow" --channel conda-forge \
    python=3.12 sqlalchemy=2.0 apache-airflow-core=3.1.8 apache-airflow-providers-standard
  export PATH=$work/airflow/bin:$PATH AIRFLOW_HOME=$work/airflow-home AIRFLOW__CORE__LOAD_EXAMPLES=False \
    AIRFLOW__CORE__PARALLELISM=1 AIRFLOW__API__BASE_URL=http://127.0.0.1:$port NO_PROXY=127.0.0.1 \
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL=http://127.0.0.1:$port/execution/ AIRFLOW__API_AUTH__JWT_SECRET=test-only
  mkdir -p "$AIRFLOW_HOME/dags"
  cp submit-scripts/airflow_dag.py "$AIRFLOW_HOME/dags"
  logged migrate airflow db migrate > /dev/null
  logged dags airflow dags reserialize > /dev/null
  serve api-server "$port" airflow api-server --host 127.0.0.1 --port "$port" --workers 1
  airflow scheduler --skip-serve-logs > "$work/scheduler.log" 2>&1 &
  servers+=($!)
}
