import java.net.InetSocketAddress;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.rest.HTTPRequest;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.apache.iceberg.rest.RESTResponse;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.rest.requests.CreateTableRequest;
import org.apache.iceberg.rest.responses.ErrorResponse;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.server.Server;

/**
 * Iceberg's REST servlet on loopback. As Glue's endpoint and S3 Tables do, it refuses to stage a new
 * table whose name starts with "monthly".
 */
public final class RestCatalog {
  private RestCatalog() {}

  /** Takes a port and the warehouse's folder. */
  public static void main(String[] args) throws Exception {
    Catalog catalog =
        CatalogUtil.buildIcebergCatalog(
            "lake",
            Map.of("type", "jdbc", "uri", "jdbc:sqlite:" + args[1] + ".db", "warehouse", args[1]),
            new Configuration());
    ((SupportsNamespaces) catalog).createNamespace(Namespace.of("shop"));
    RESTCatalogAdapter adapter =
        new RESTCatalogAdapter(catalog) {
          @Override
          protected <T extends RESTResponse> T execute(
              HTTPRequest request,
              Class<T> type,
              Consumer<ErrorResponse> onError,
              Consumer<Map<String, String>> onHeaders) {
            if (request.body() instanceof CreateTableRequest create
                && create.stageCreate()
                && create.name().startsWith("monthly")) {
              System.out.println("Refused to stage " + create.name());
              onError.accept(ErrorResponse.builder().responseCode(400).withType("BadRequestException").withMessage("Stage create is not supported").build());
              throw new RESTException("Stage create is not supported");
            }
            return super.execute(request, type, onError, onHeaders);
          }
        };
    ServletContextHandler context = new ServletContextHandler();
    context.addServlet(new RESTCatalogServlet(adapter), "/*");
    Server server = new Server(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])));
    server.setHandler(context);
    server.start();
    server.join();
  }
}
