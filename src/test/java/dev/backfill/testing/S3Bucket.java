package dev.backfill.testing;

import java.io.IOException;
import java.net.URI;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.SparkSession;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.http.apache.ApacheHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;

/** A new bucket on the tests' S3 server, reached through a gateway of its own. */
public final class S3Bucket implements AutoCloseable {
  private final String name = "test-" + UUID.randomUUID();
  private final S3Gateway gateway = new S3Gateway();

  public S3Bucket() throws IOException {
    try (S3Client client =
        S3Client.builder()
            .endpointOverride(URI.create(gateway.endpoint()))
            .credentialsProvider(
                StaticCredentialsProvider.create(
                    AwsBasicCredentials.create(S3Server.ACCESS_KEY, S3Server.SECRET_KEY)))
            .region(Region.US_EAST_1)
            .forcePathStyle(true)
            .httpClientBuilder(ApacheHttpClient.builder())
            .build()) {
      client.createBucket(request -> request.bucket(name));
    }
  }

  public S3Gateway gateway() {
    return gateway;
  }

  public String uri(String key) {
    return "s3a://" + name + "/" + key;
  }

  private Map<String, String> hadoopSettings() {
    return Map.of(
        "fs.s3a.endpoint",
        gateway.endpoint(),
        "fs.s3a.endpoint.region",
        "us-east-1",
        "fs.s3a.path.style.access",
        "true",
        "fs.s3a.aws.credentials.provider",
        "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "fs.s3a.access.key",
        S3Server.ACCESS_KEY,
        "fs.s3a.secret.key",
        S3Server.SECRET_KEY);
  }

  /** For a driver in another process. */
  public Map<String, String> sparkSettings() {
    Map<String, String> settings = new TreeMap<>();
    hadoopSettings().forEach((key, value) -> settings.put("spark.hadoop." + key, value));
    return settings;
  }

  public Configuration hadoop() {
    Configuration hadoop = new Configuration();
    hadoopSettings().forEach(hadoop::set);
    return hadoop;
  }

  /** A new session of the shared Spark, all of which now finds this bucket at its gateway. */
  public SparkSession session() {
    SparkSession spark = SharedSpark.session().newSession();
    hadoopSettings()
        .forEach(
            (key, value) ->
                spark
                    .sparkContext()
                    .hadoopConfiguration()
                    .set(key.replace("fs.s3a.", "fs.s3a.bucket." + name + "."), value));
    return spark;
  }

  @Override
  public void close() throws IOException {
    gateway.close();
  }
}
