import java.net.InetSocketAddress;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.TSetIpAddressProcessor;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/** Hive's metastore server on loopback, to which Hive 2's own launcher cannot bind it. */
public final class Metastore {
  private Metastore() {}

  /** Takes a port and the warehouse's folder. */
  public static void main(String[] args) throws Exception {
    HiveConf settings = new HiveConf();
    settings.set("hive.metastore.warehouse.dir", args[1]);
    settings.set("hive.metastore.schema.verification", "false");
    settings.set("datanucleus.schema.autoCreateAll", "true");
    var handler =
        HiveMetaStore.newRetryingHMSHandler(
            new HiveMetaStore.HMSHandler("metastore", settings, false), settings);
    var address = new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0]));
    new TThreadPoolServer(
            new TThreadPoolServer.Args(new TServerSocket(address))
                .processor(new TSetIpAddressProcessor<>(handler)))
        .serve();
  }
}
