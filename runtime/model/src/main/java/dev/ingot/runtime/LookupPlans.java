package dev.ingot.runtime;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.ingot.runtime.lookup.Bag;
import dev.ingot.runtime.lookup.BagPush;
import dev.ingot.runtime.lookup.Lookups;
import dev.ingot.runtime.lookup.Puller;
import dev.ingot.runtime.lookup.Pusher;
import dev.ingot.runtime.lookup.RowAccess;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.schedule.PlanRemark;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.table.SparseTable;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The plans of one stream, with the model's pulls before each and its pushes after. In place of a
 * ragged input, a plan gets a tensor of as many rows that are empty.
 */
final class LookupPlans implements Plans {
  private static final ValueType COUNT = new ValueType(ElementType.I64, Dims.of());

  private final Lookups lookups;
  private final List<TensorSpec> inputSpecs;
  private final boolean[] isRagged;
  private final int outputCount;
  private final List<Puller> pullers = new ArrayList<>();
  private final List<Pusher> pushers = new ArrayList<>();
  private final Plans plans;
  private final Tensor[] planInputs;
  private final Tensor[] planOutputs;

  /** Which of the plan's outputs only a push reads. Their tensors stay from call to call. */
  private final boolean[] isHidden;

  /** The types of the last plan's outputs, and those that the model then has. */
  private List<ValueType> planTypes = List.of();

  private List<ValueType> modelTypes = List.of();
  private int padding;
  private RowAccess access = RowAccess.DIRECT;

  /** Opens the tables, which are made if they are absent, and then the plans. */
  LookupPlans(
      Lookups lookups,
      TableStore store,
      List<TensorSpec> inputSpecs,
      int outputCount,
      Supplier<Plans> plans) {
    this.lookups = lookups;
    this.inputSpecs = inputSpecs;
    this.outputCount = outputCount;
    this.isRagged = new boolean[inputSpecs.size()];
    for (int i = 0; i < isRagged.length; i++) {
      isRagged[i] = inputSpecs.get(i).axes().contains(Axis.ragged());
    }
    long clicks = lookups.pushes().stream().filter(p -> p.click() != BagPush.NO_CLICK).count();
    this.planInputs = new Tensor[inputSpecs.size() + lookups.bags().size()];
    this.planOutputs = new Tensor[outputCount + (int) clicks];
    this.isHidden = new boolean[planOutputs.length];
    Arrays.fill(isHidden, outputCount, isHidden.length, true);
    lookups.pushes().forEach(push -> isHidden[push.output()] = true);
    List<Bag> all = lookups.bags();
    byTable(store, IntStream.range(0, all.size()).boxed().toList(), all::get)
        .forEach(
            (table, indices) ->
                pullers.add(
                    new Puller(
                        table,
                        indices.stream().map(all::get).toList(),
                        indices.stream().mapToInt(i -> inputSpecs.size() + i).toArray())));
    byTable(store, lookups.pushes(), BagPush::bag)
        .forEach((table, pushes) -> pushers.add(new Pusher(table, pushes)));
    this.plans = plans.get();
  }

  private static <T> Map<SparseTable, List<T>> byTable(
      TableStore store, List<T> items, Function<T, Bag> bagOf) {
    return items.stream()
        .collect(
            groupingBy(
                bagOf.andThen(bag -> store.sparse(bag.table(), bag.width())),
                LinkedHashMap::new,
                toList()));
  }

  /** Returns the inputs that a plan gets for those of the model, by name and in order. */
  Map<String, Tensor> planInputs(Tensor[] inputs) {
    prepare(inputs);
    Map<String, Tensor> named = new LinkedHashMap<>();
    for (int i = 0; i < planInputs.length; i++) {
      String name =
          i < inputs.length
              ? inputSpecs.get(i).name()
              : lookups.bags().get(i - inputs.length).node();
      named.put(name, planInputs[i]);
    }
    return named;
  }

  @Override
  public void run(Tensor[] inputs, Tensor[] outputs, long @Nullable [] nanos) {
    prepare(inputs);
    prepareOutputs(outputs);
    for (int i = 0; i < pullers.size(); i++) {
      long start = nanos == null ? 0 : System.nanoTime();
      pullers.get(i).pull(inputs, planInputs, access);
      note(nanos, i, start);
    }
    if (nanos == null) {
      plans.run(planInputs, planOutputs, null);
    } else {
      long[] inner = new long[nanos.length - pullers.size() - pushers.size()];
      plans.run(planInputs, planOutputs, inner);
      System.arraycopy(inner, 0, nanos, pullers.size(), inner.length);
    }
    for (int i = 0; i < outputs.length; i++) {
      outputs[i] = isHidden[i] ? outputs[i] : planOutputs[i];
    }
    for (int i = 0; i < pushers.size(); i++) {
      long start = nanos == null ? 0 : System.nanoTime();
      pushers.get(i).push(inputs, planOutputs, outputs, padding, access);
      note(nanos, nanos == null ? 0 : nanos.length - pushers.size() + i, start);
    }
  }

  @Override
  public List<PlanStep> steps(Tensor[] inputs) {
    prepare(inputs);
    return around(plans.steps(planInputs));
  }

  /** Returns the steps of a plan between the model's pulls and pushes. */
  List<PlanStep> around(List<PlanStep> planned) {
    List<PlanStep> steps = new ArrayList<>();
    pullers.forEach(puller -> steps.add(step(puller.table(), "pull", puller.bags())));
    steps.addAll(planned);
    pushers.forEach(pusher -> steps.add(step(pusher.table(), "push", pusher.bags())));
    return steps;
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // A plan returns the same list each time.
  public List<ValueType> outputTypes(Tensor[] inputs) {
    prepare(inputs);
    List<ValueType> types = plans.outputTypes(planInputs);
    if (types != planTypes) {
      planTypes = types;
      modelTypes =
          IntStream.range(0, outputCount)
              .mapToObj(i -> isHidden[i] ? COUNT : types.get(i))
              .toList();
    }
    return modelTypes;
  }

  @Override
  public long releaseIdleMemory() {
    return plans.releaseIdleMemory();
  }

  /** Says how many examples only fill up this call's batch, and how the call reaches its rows. */
  void forTrainingStep(int paddedExamples, RowAccess rows) {
    padding = paddedExamples;
    access = rows;
  }

  /** Lets go of the caller's tensors. */
  void forget() {
    padding = 0;
    access = RowAccess.DIRECT;
    for (int i = 0; i < isRagged.length; i++) {
      planInputs[i] = isRagged[i] ? planInputs[i] : null;
    }
    for (int i = 0; i < outputCount; i++) {
      planOutputs[i] = isHidden[i] ? planOutputs[i] : null;
    }
  }

  @Override
  public void close() {
    plans.close();
  }

  private void prepare(Tensor[] inputs) {
    for (int i = 0; i < inputs.length; i++) {
      if (isRagged[i]) {
        resize(i, ElementType.U64, inputs[i].size(0), 0);
      } else {
        planInputs[i] = inputs[i];
      }
    }
    for (int i = 0; i < lookups.bags().size(); i++) {
      Bag bag = lookups.bags().get(i);
      resize(inputs.length + i, ElementType.F32, inputs[bag.keys()].size(0), bag.features());
    }
  }

  private void resize(int input, ElementType type, long rows, long columns) {
    if (planInputs[input] == null || planInputs[input].size(0) != rows) {
      planInputs[input] = Tensor.zeros(type, rows, columns);
    }
  }

  private void prepareOutputs(Tensor[] outputs) {
    List<ValueType> types = plans.outputTypes(planInputs);
    for (int i = 0; i < planOutputs.length; i++) {
      Dims shape = types.get(i).shape();
      if (!isHidden[i]) {
        planOutputs[i] = outputs[i];
      } else if (planOutputs[i] == null || planOutputs[i].size(0) != shape.get(0)) {
        planOutputs[i] = Tensor.zeros(ElementType.F32, shape.toArray());
      }
    }
  }

  private static void note(long @Nullable [] nanos, int step, long start) {
    if (nanos != null) {
      nanos[step] = System.nanoTime() - start;
    }
  }

  private static PlanStep step(String table, String kind, List<Bag> bags) {
    List<String> nodes = bags.stream().map(Bag::node).toList();
    PlanRemark remark =
        PlanRemark.of(
            PlanRemark.Topic.ALGORITHM,
            "one %s of the distinct keys serves all bags of `%s`",
            kind,
            table);
    return new PlanStep(
        table,
        kind,
        "java",
        List.of(),
        "rows by key",
        0,
        0,
        nodes,
        List.of(remark.toString()),
        false);
  }
}
