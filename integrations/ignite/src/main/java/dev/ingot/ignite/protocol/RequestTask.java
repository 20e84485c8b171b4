package dev.ingot.ignite.protocol;

import dev.ingot.tensor.IngotException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.ignite.Ignite;
import org.apache.ignite.cluster.ClusterNode;
import org.apache.ignite.compute.ComputeJob;
import org.apache.ignite.compute.ComputeJobAdapter;
import org.apache.ignite.compute.ComputeJobResult;
import org.apache.ignite.compute.ComputeTaskAdapter;
import org.apache.ignite.lang.IgniteCallable;
import org.apache.ignite.resources.IgniteInstanceResource;
import org.jspecify.annotations.Nullable;

/**
 * The compute task that takes a worker's {@link Request} to the server that it is connected to.
 * Ignite makes an instance for each, by this class's name.
 */
@SuppressWarnings("NullAway.Init") // Ignite injects the node.
public final class RequestTask extends ComputeTaskAdapter<Object[], Object[]> {
  private static final long serialVersionUID = 1L;

  @IgniteInstanceResource private transient Ignite node;

  /** Lets requests to a node reach its handler. */
  public static void install(Ignite node, Function<@Nullable Object[], Reply> handler) {
    node.cluster().nodeLocalMap().put(RequestTask.class, handler);
  }

  @Override
  public Map<ComputeJob, ClusterNode> map(List<ClusterNode> servers, Object[] request) {
    return Map.of(new RequestJob(request), node.cluster().localNode());
  }

  @Override
  public Object[] reduce(List<ComputeJobResult> results) {
    return results.get(0).getData();
  }

  /** One request where it is answered. Servers send this to each other too. */
  public static final class RequestJob extends ComputeJobAdapter implements IgniteCallable<Object> {
    private static final long serialVersionUID = 1L;

    @SuppressWarnings("serial") // Ignite marshals it.
    private final @Nullable Object[] request;

    @IgniteInstanceResource private transient Ignite node;

    public RequestJob(@Nullable Object[] request) {
      this.request = request;
    }

    @Override
    public Object execute() {
      Function<@Nullable Object[], Reply> handler =
          node.cluster()
              .<Class<?>, Function<@Nullable Object[], Reply>>nodeLocalMap()
              .get(RequestTask.class);
      if (handler == null) {
        throw new IngotException("the server is still starting");
      }
      return handler.apply(request).encode();
    }
  }
}
