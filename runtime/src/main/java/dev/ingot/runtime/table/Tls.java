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

/**
 * The certificates of a server or a worker. Each side shows its own and checks the other's.
 *
 * @param keyStore a PKCS #12 file with this side's private key and certificate
 * @param trustStore a PKCS #12 file with the certificates that this side accepts, or their issuers
 * @param password opens both files
 */
public record Tls(Path keyStore, Path trustStore, String password) {
  /** The environment variable from which the command and job files take the password. */
  public static final String PASSWORD_VARIABLE = "INGOT_TLS_PASSWORD";

  /** Takes the password from {@link #PASSWORD_VARIABLE}, which keeps it off the command line. */
  public static Tls withPasswordFromEnvironment(Path keyStore, Path trustStore) {
    String password = System.getenv(PASSWORD_VARIABLE);
    if (password == null) {
      throw new IngotException(keyStore + ": its password must be in " + PASSWORD_VARIABLE);
    }
    return new Tls(keyStore, trustStore, password);
  }

  /** Opens both files. */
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
