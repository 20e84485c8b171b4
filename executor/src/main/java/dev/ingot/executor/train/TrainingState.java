package dev.ingot.executor.train;

import dev.ingot.executor.conf.JobFile;
import dev.ingot.executor.conf.ServersBlock;
import dev.ingot.executor.conf.TableBlock;
import dev.ingot.executor.conf.TrainSettings;
import dev.ingot.executor.train.step.StepGraph;
import dev.ingot.executor.train.update.Exchange;
import dev.ingot.executor.train.update.OffloadedState;
import dev.ingot.executor.train.update.OptimizerState;
import dev.ingot.executor.train.update.OverlappedExchange;
import dev.ingot.executor.train.update.ParameterStore;
import dev.ingot.executor.work.Reporter;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.runtime.offload.OffloadDevice;
import dev.ingot.runtime.offload.OptimizerOffload;
import dev.ingot.runtime.table.Optimizer;
import dev.ingot.runtime.table.SparseTable;
import dev.ingot.runtime.table.TableSetting;
import dev.ingot.runtime.table.TableSettings;
import dev.ingot.runtime.table.TableSpec;
import dev.ingot.runtime.table.TableStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;

/**
 * Where a job keeps what it trains: in this process, with the optimiser offloaded, or on servers.
 */
record TrainingState(
    JobFile job,
    TrainSettings settings,
    Graph graph,
    StepGraph step,
    TableStore store,
    OptimizerOffload offload,
    Reporter reporter) {
  /** Returns how one thread gets parameters and rows. */
  Exchange exchange(ParameterStore parameterStore, Executor requests) {
    if (job.servers().filter(ServersBlock::overlap).isEmpty()) {
      return new Exchange.Direct(parameterStore);
    }
    Map<SparseTable, List<String>> keyInputs = new HashMap<>();
    step.keyInputs().forEach((table, inputs) -> keyInputs.put(store.sparse(table), inputs));
    return new OverlappedExchange(parameterStore, keyInputs, requests);
  }

  /**
   * Returns the store of the dense parameters, which replaces any on the servers if the job
   * restores a checkpoint.
   */
  ParameterStore parameters(float[] values, boolean restores) {
    Optimizer optimizer = settings.optimizer();
    boolean served = job.servers().isPresent() && values.length > 0;
    if (offload.device() != OffloadDevice.NONE) {
      if (!served && optimizer.stateArrays() > 0 && values.length > 0) {
        return new ParameterStore.Local(
            values,
            new OffloadedState(
                optimizer, values.length, OffloadedState.CHUNK, offload, reporter::notice));
      }
      reporter.notice(
          "offload_optimizer has no effect, as "
              + (served ? "the servers hold the optimiser's state" : "the optimiser has no state"));
    }
    if (served) {
      String name = settings.modelPrefix().value() + ".dense";
      var spec =
          new TableSpec.Dense(name, step.layout().parts(), optimizer, TableSettings.defaults());
      return new ParameterStore.Served(
          restores ? store.replace(spec, values) : store.dense(spec, values));
    }
    return new ParameterStore.Local(
        values,
        new OptimizerState.OnHeap(optimizer, new float[optimizer.stateArrays()][values.length]));
  }

  /** A job that restores a checkpoint replaces what the servers hold, and so its settings too. */
  void defineTables(boolean restores) {
    for (Node table : graph.tables()) {
      int width = (int) table.type().size(1).value();
      if (restores) {
        store.sparse(table.name(), width).configure(settingsOf(table.name()));
      } else {
        store.sparse(table.name(), width, settingsOf(table.name()));
      }
    }
  }

  private TableSettings settingsOf(String table) {
    Optional<TableBlock> block =
        job.tables().stream().filter(each -> each.name().value().equals(table)).findFirst();
    TableSettings own = block.map(TableBlock::settings).orElse(TableSettings.defaults());
    return block.filter(TableBlock::hasSeed).isPresent()
        ? own
        : own.with(TableSetting.SEED, settings.seed());
  }
}
