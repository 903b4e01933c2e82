package dev.backfill.testing;

import dev.backfill.spark.Background;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/**
 * S3Proxy in a process of its own, on loopback, with its objects in memory. It ends with this JVM.
 */
final class S3Server {
  static final String ACCESS_KEY = "test-access-key";
  static final String SECRET_KEY = "test-secret-key";

  /** The build copies it there: its Jetty and Guava would clash with Spark's on the class path. */
  private static final Path JAR = Path.of("target", "tools", "s3proxy.jar");

  private static final int PORT = start();

  private S3Server() {}

  static int port() {
    return PORT;
  }

  private static int start() {
    try {
      int port = freePort();
      Path folder = Files.createTempDirectory(JAR.getParent(), "s3-");
      Path settings =
          Files.writeString(
              folder.resolve("s3proxy.conf"),
              """
          s3proxy.endpoint=http://127.0.0.1:%d
          s3proxy.authorization=aws-v2-or-v4
          s3proxy.identity=%s
          s3proxy.credential=%s
          s3proxy.ignore-unknown-headers=true
          jclouds.provider=transient
          jclouds.identity=unused
          jclouds.credential=unused
          """
                  .formatted(port, ACCESS_KEY, SECRET_KEY));
      Path log = folder.resolve("log");
      Process server =
          new ProcessBuilder(
                  Jvm.JAVA,
                  "-Xmx1g",
                  "-XX:TieredStopAtLevel=1",
                  "-jar",
                  JAR.toString(),
                  "--properties",
                  settings.toString())
              .redirectErrorStream(true)
              .redirectOutput(log.toFile())
              .start();
      Runtime.getRuntime().addShutdownHook(new Thread(server::destroyForcibly));
      while (!isListening(port)) {
        if (!server.isAlive()) {
          throw new IllegalStateException("S3Proxy did not start: " + Files.readString(log));
        }
        Background.pause(Duration.ofMillis(100));
      }
      return port;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  private static boolean isListening(int port) {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      return socket.isConnected();
    } catch (IOException e) {
      return false;
    }
  }
}
