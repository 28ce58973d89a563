package dev.langchain4j.sandbox.samples.mcp;

import jakarta.servlet.Servlet;
import java.io.Closeable;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.core.StandardContext;
import org.apache.catalina.startup.ExpandWar;
import org.apache.catalina.startup.Tomcat;

/** Serves one servlet on 127.0.0.1. The MCP SDK's HTTP transport needs a servlet container. */
final class LoopbackTomcat implements Closeable {
  private static final String HOST = "127.0.0.1";

  private final Tomcat tomcat = new Tomcat();

  LoopbackTomcat(int port, String path, Servlet servlet) throws IOException {
    Path workFolder = Files.createTempDirectory("mcp-demo");
    tomcat.setSilent(true);
    tomcat.setBaseDir(workFolder.toString());
    tomcat.setPort(port);
    Connector connector = tomcat.getConnector();
    connector.setProperty("address", HOST);
    connector.setThrowOnFailure(true);
    StandardContext context = (StandardContext) tomcat.addContext("", null);
    // These guard against leaks in redeployment, and without --add-opens they only print warnings.
    context.setClearReferencesObjectStreamClassCaches(false);
    context.setClearReferencesRmiTargets(false);
    context.setClearReferencesThreadLocals(false);
    Tomcat.addServlet(context, "servlet", servlet).setAsyncSupported(true);
    context.addServletMappingDecoded(path, "servlet");
    try {
      tomcat.start();
    } catch (LifecycleException e) {
      close();
      throw new IOException("Cannot listen on port " + port + ". Choose one with --port", e);
    } finally {
      // Tomcat needs it only to start, and Ctrl+C would leave it behind.
      ExpandWar.delete(workFolder.toFile());
    }
  }

  URI address() {
    return URI.create("http://" + HOST + ":" + tomcat.getConnector().getLocalPort() + "/");
  }

  @Override
  public void close() throws IOException {
    try {
      tomcat.stop();
      tomcat.destroy();
    } catch (LifecycleException e) {
      throw new IOException(e);
    }
  }
}
