package dev.backfill.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A loopback relay in front of the S3 server, which records requests and lets a test disturb them.
 * It works on bytes, one request a connection, so that signatures stay valid.
 */
public final class S3Gateway implements AutoCloseable {
  private static final Pattern CONTENT_LENGTH = Pattern.compile("(?im)^content-length: *(\\d+)");

  private final ServerSocket listener = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final ConcurrentLinkedQueue<Call> calls = new ConcurrentLinkedQueue<>();
  private final int serverPort = S3Server.port();
  private volatile Interceptor interceptor = (call, server) -> server.call();

  /** One request's method, path with query, headers, and the body of a POST. */
  public record Call(String method, String target, String headers, String body) {
    public boolean isCommitTo(String table) {
      return method.equals("PUT") && target.matches(".*/" + table + "/_delta_log/\\d+\\.json");
    }

    public boolean hasHeader(String name) {
      return headers.toLowerCase(Locale.ROOT).contains("\n" + name + ":");
    }
  }

  /** Gives the reply to a request, usually by calling the server. An empty one hangs up. */
  public interface Interceptor {
    byte[] reply(Call call, Callable<byte[]> server) throws Exception;
  }

  public S3Gateway() throws IOException {
    threads.execute(this::accept);
  }

  public static byte[] error(int status, String code) {
    String body = "<Error><Code>" + code + "</Code><Message>injected</Message></Error>";
    return ("HTTP/1.1 "
            + status
            + " "
            + code
            + "\r\nConnection: close\r\nContent-Length: "
            + body.length()
            + "\r\n\r\n"
            + body)
        .getBytes(ISO_8859_1);
  }

  public String endpoint() {
    return "http://127.0.0.1:" + listener.getLocalPort();
  }

  public void intercept(Interceptor next) {
    interceptor = next;
  }

  /** The requests since the last time this was called. */
  public List<Call> drain() {
    return Stream.generate(calls::poll).takeWhile(Objects::nonNull).toList();
  }

  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdownNow();
  }

  private void accept() {
    try {
      while (true) {
        Socket client = listener.accept();
        threads.execute(() -> relay(client));
      }
    } catch (IOException e) {
      // Closed.
    }
  }

  private void relay(Socket client) {
    try (client) {
      client.setTcpNoDelay(true);
      InputStream in = new BufferedInputStream(client.getInputStream());
      String head = readHead(in);
      String[] requestLine = head.split(" ", 3);
      if (head.toLowerCase(Locale.ROOT).contains("\nexpect:")) {
        client.getOutputStream().write("HTTP/1.1 100 Continue\r\n\r\n".getBytes(ISO_8859_1));
      }
      Matcher length = CONTENT_LENGTH.matcher(head);
      byte[] body = in.readNBytes(length.find() ? Integer.parseInt(length.group(1)) : 0);
      Call call =
          new Call(
              requestLine[0],
              requestLine[1],
              head,
              head.startsWith("POST") ? new String(body, ISO_8859_1) : "");
      calls.add(call);
      client.getOutputStream().write(interceptor.reply(call, () -> forward(head, body)));
    } catch (Exception e) {
      // The client sees a broken connection, as it would on a network.
    }
  }

  private byte[] forward(String head, byte[] body) throws IOException {
    try (Socket server = new Socket(InetAddress.getLoopbackAddress(), serverPort)) {
      server.setTcpNoDelay(true);
      String closing =
          head.replaceAll("(?im)^(expect|connection):.*\r\n", "")
              .replace("\r\n\r\n", "\r\nConnection: close\r\n\r\n");
      server.getOutputStream().write(closing.getBytes(ISO_8859_1));
      server.getOutputStream().write(body);
      return server.getInputStream().readAllBytes();
    }
  }

  private static String readHead(InputStream in) throws IOException {
    StringBuilder head = new StringBuilder();
    while (head.indexOf("\r\n\r\n", head.length() - 4) < 0) {
      int next = in.read();
      if (next < 0) {
        throw new EOFException();
      }
      head.append((char) next);
    }
    return head.toString();
  }
}
