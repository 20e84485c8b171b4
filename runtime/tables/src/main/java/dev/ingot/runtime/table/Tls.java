package dev.ingot.runtime.table;

import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Collections;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** The certificates of a server or a worker. Each side shows its own and checks the other's. */
public final class Tls {
  /** The environment variable from which the command and job files take the password. */
  public static final String PASSWORD_VARIABLE = "INGOT_TLS_PASSWORD";

  private final Path keyStore;
  private final Path trustStore;
  private final String password;

  /**
   * Names two PKCS #12 files, which are opened when they are needed.
   *
   * @param keyStore has this side's private key and certificate
   * @param trustStore has the certificates that this side accepts, or their issuers
   * @param password opens both files
   */
  public Tls(Path keyStore, Path trustStore, String password) {
    this.keyStore = keyStore;
    this.trustStore = trustStore;
    this.password = password;
  }

  /** Takes the password from {@link #PASSWORD_VARIABLE}, which keeps it off the command line. */
  public static Tls withPasswordFromEnvironment(Path keyStore, Path trustStore) {
    String password = System.getenv(PASSWORD_VARIABLE);
    if (password == null) {
      throw new IngotException(keyStore + ": its password must be in " + PASSWORD_VARIABLE);
    }
    return new Tls(keyStore, trustStore, password);
  }

  /** Opens both files, and returns a context that shows the key and trusts those certificates. */
  public SSLContext context() {
    try {
      KeyStore own = open(keyStore);
      boolean hasKey = false;
      for (String alias : Collections.list(own.aliases())) {
        hasKey |= own.isKeyEntry(alias);
      }
      if (!hasKey) {
        throw new IngotException(keyStore + ": holds no private key");
      }
      KeyManagerFactory keys =
          KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
      keys.init(own, password.toCharArray());
      TrustManagerFactory trust =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(open(trustStore));
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
      return context;
    } catch (GeneralSecurityException e) {
      throw new IngotException(this + " cannot be used: " + e.getMessage(), e);
    }
  }

  private KeyStore open(Path file) throws GeneralSecurityException {
    try (InputStream in = Files.newInputStream(file)) {
      KeyStore store = KeyStore.getInstance("PKCS12");
      store.load(in, password.toCharArray());
      return store;
    } catch (IOException e) {
      throw IngotException.reading(file, e);
    }
  }

  /** Leaves out the password. */
  @Override
  public String toString() {
    return "the key store " + keyStore + " with the trust store " + trustStore;
  }
}
