// A strict stand-in for the part of NVIDIA's driver that Ingot calls. It is for tests alone.
//
// Queued work runs only when something waits for it, device memory faults at all other times, an
// asynchronous copy must use pinned memory, and each call needs the context of what it touches.
#include <dlfcn.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "guarded.h"
#include "module.h"
#include "thread.h"

namespace {

enum Result {
  SUCCESS = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NO_DEVICE = 100, INVALID_DEVICE = 101, INVALID_CONTEXT = 201,
  NO_BINARY_FOR_GPU = 209, INVALID_PTX = 218, UNSUPPORTED_PTX_VERSION = 222, NOT_FOUND = 500, NOT_READY = 600, LAUNCH_FAILED = 719
};

constexpr int MAX_GPUS = 2, DEFAULT_SHARED = 48 * 1024;

// What tests read and set. The first ones count, and the rest describe the machine.
std::map<std::string, long> numbers = {
    {"uploaded", 0}, {"downloaded", 0}, {"launches", 0}, {"replays", 0}, {"handles", 0}, {"allocated", 0},
    {"allocations", 0}, {"graphs", 0}, {"updates", 0},
    // The architecture of the last cubin that was loaded, or 0 after PTX.
    {"cubin", 0},
    {"capability", getenv("STAND_IN_CAPABILITY") ? atoi(getenv("STAND_IN_CAPABILITY")) : 80},
    {"gpus", MAX_GPUS}, {"multiprocessors", 16}, {"version", 99000}, {"memory", 8L << 30},
    // The level at which g++ compiles kernels. Short tests are done sooner at 0.
    {"optimization", 1},
    // If this is N above zero, the Nth call from now on that takes memory fails.
    {"failing", 0},
    // So many of the next waits for a stream return at once.
    {"omitted_syncs", 0},
    // See thread.h.
    {"omitted_line", 0},
    // Loading a module takes so many milliseconds more, which count down.
    {"loading", 0}};

struct Context { int holds; } contexts[MAX_GPUS];
thread_local std::vector<Context*> current;
std::mutex lock;

Context* context() { return current.empty() || !current.back() || !current.back()->holds ? nullptr : current.back(); }

struct Handle {
  Context* owner = context();
  Handle() { numbers["handles"]++; }
  ~Handle() { numbers["handles"]--; }
};

struct Memory : Handle, Guarded { using Guarded::Guarded; };
using Work = std::vector<std::function<Result()>>;
using Blocks = std::map<const char*, std::unique_ptr<Memory>, std::greater<>>;

struct Stream : Handle { Work queued; };
struct Event : Handle { double millis = -1; };
struct Function { const Kernel* kernel; Context* owner; int shared_bytes = DEFAULT_SHARED; };
struct Module : Handle { void* library; std::map<std::string, Function> functions; };

// CUDA_KERNEL_NODE_PARAMS_v2, as far as the driver reads it when a function is given.
struct Launch {
  Function* function;
  unsigned x, y, z, threads, block_y, block_z, shared_bytes;
  char** parameters;
};

// A node's handle is its number, from 1. An executable graph is a copy that knows its source.
struct Graph : Handle { Work work; Graph* source = nullptr; };
std::set<Graph*> live_graphs;

Blocks& device_blocks = *new Blocks;
Blocks& pinned_blocks = *new Blocks;

Result refuse(Result result, const char* cause) {
  fprintf(stderr, "stand-in driver: %s\n", cause);
  return result;
}

bool holds(const Blocks& blocks, const char* from, size_t bytes) {
  auto block = blocks.lower_bound(from);
  return block != blocks.end() && block->second->holds(from, bytes) && block->second->owner == context();
}

// Counts a number down to zero, and tells whether it was above.
bool spend(const char* name) { return numbers.at(name) > 0 && numbers.at(name)-- > 0; }

// From sm_80 on, this is the least that any GPU has.
long max_shared() { return (numbers["capability"] < 80 ? 64 : 99) * 1024; }

bool is_out_of_memory() { return spend("failing") && numbers["failing"] == 0; }

Result allocate(Blocks& blocks, char** address, size_t bytes) {
  if (bytes == 0) return refuse(INVALID_VALUE, "an allocation is empty");
  bool on_device = &blocks == &device_blocks;
  if (is_out_of_memory()) return OUT_OF_MEMORY;
  if (on_device && numbers["allocated"] + long(bytes) > numbers["memory"]) return OUT_OF_MEMORY;
  auto memory = std::make_unique<Memory>(bytes, 256);
  memory->set_reachable(!on_device);
  numbers["allocated"] += on_device ? bytes : 0;
  numbers["allocations"]++;
  *address = memory->start();
  blocks[*address] = std::move(memory);
  return SUCCESS;
}

Result release(Blocks& blocks, char* address) {
  if (!blocks.count(address) || !holds(blocks, address, 0)) return refuse(INVALID_VALUE, "what is freed is no allocation of this context");
  numbers["allocated"] -= &blocks == &device_blocks ? blocks[address]->bytes() : 0;
  blocks.erase(address);
  return SUCCESS;
}

Result enqueue(Stream* stream, std::function<Result()> work) {
  stream->queued.push_back(std::move(work));
  return SUCCESS;
}

Result copy(Stream* stream, char* device, char* host, size_t bytes, bool up) {
  return enqueue(stream, [=] {
    if (!holds(device_blocks, device, bytes)) return refuse(INVALID_VALUE, "a copy leaves its device allocation");
    if (!holds(pinned_blocks, host, bytes)) return refuse(INVALID_VALUE, "a copy's host memory is not pinned, or is freed");
    memcpy(up ? device : host, up ? host : device, bytes);
    numbers[up ? "uploaded" : "downloaded"] += bytes;
    return SUCCESS;
  });
}

// Checks a launch, and makes the work that runs it with its parameter as that is now.
Result prepare(const Launch& launch, std::function<Result()>& work) {
  auto [function, x, y, z, threads, block_y, block_z, shared_bytes, parameters] = launch;
  const Kernel* kernel = function->kernel;
  if (function->owner != context()) return refuse(INVALID_CONTEXT, "a kernel is of another context");
  if (x == 0 || x >> 31 || y == 0 || y > 65535 || z != 1) return refuse(INVALID_VALUE, "a grid is empty or too large");
  if (threads != kernel->threads || threads > 1024 || threads % 32 != 0 || block_y * block_z != 1) {
    return refuse(INVALID_VALUE, "a block is not what its kernel was compiled for");
  }
  if (int(shared_bytes) > function->shared_bytes) return refuse(INVALID_VALUE, "a launch has more shared memory than its kernel may");
  if (kernel->parameter_bytes > 4096) return refuse(INVALID_VALUE, "a kernel's parameter is too large");
  std::vector<char> parameter(parameters[0], parameters[0] + kernel->parameter_bytes);
  work = [=] {
    numbers["launches"]++;
    omitted_line = numbers["omitted_line"];
    const char* failure = run_grid(*kernel, parameter.data(), {launch.x, launch.y, launch.z}, launch.shared_bytes);
    return failure ? refuse(LAUNCH_FAILED, failure) : SUCCESS;
  };
  return SUCCESS;
}

template <class T>
Result create(T** handle) {
  if (is_out_of_memory()) return OUT_OF_MEMORY;
  *handle = new T;
  return SUCCESS;
}

template <class T>
Result destroy(T* handle) {
  delete handle;
  return SUCCESS;
}

}  // namespace

#define LOCKED std::lock_guard<std::mutex> guard(lock)
#define IN(owner) LOCKED; if (!context() || context() != (owner)) return refuse(INVALID_CONTEXT, __func__)

extern "C" {

long stand_in_get(const char* name) { LOCKED; return numbers.at(name); }
void stand_in_set(const char* name, long value) { LOCKED; numbers.at(name) = value; }

Result cuInit(unsigned) { LOCKED; return numbers["gpus"] == 0 ? NO_DEVICE : SUCCESS; }
Result cuDriverGetVersion(int* version) { LOCKED; *version = numbers["version"]; return SUCCESS; }
Result cuDeviceGetCount(int* count) { LOCKED; *count = numbers["gpus"]; return SUCCESS; }
Result cuDeviceGet(int* device, int ordinal) { LOCKED; *device = ordinal; return ordinal < numbers["gpus"] ? SUCCESS : INVALID_DEVICE; }

Result cuGetErrorName(int result, const char** name) {
  *name = result == UNSUPPORTED_PTX_VERSION ? "CUDA_ERROR_UNSUPPORTED_PTX_VERSION" : nullptr;
  return *name ? SUCCESS : INVALID_VALUE;
}

Result cuDeviceGetAttribute(int* value, int attribute, int) {
  LOCKED;
  long capability = numbers["capability"];
  std::map<int, long> known = {{16, numbers["multiprocessors"]}, {75, capability / 10}, {76, capability % 10}, {97, max_shared()}};
  if (!known.count(attribute)) return refuse(INVALID_VALUE, "an unknown attribute is asked for");
  *value = known[attribute];
  return SUCCESS;
}

Result cuDevicePrimaryCtxRetain(Context** held, int device) {
  LOCKED;
  if (is_out_of_memory()) return OUT_OF_MEMORY;
  *held = contexts + device;
  contexts[device].holds++;
  numbers["handles"]++;
  return SUCCESS;
}

Result cuDevicePrimaryCtxRelease_v2(int device) {
  LOCKED;
  contexts[device].holds--;
  numbers["handles"]--;
  return SUCCESS;
}

Result cuCtxPushCurrent_v2(Context* next) { current.push_back(next); return SUCCESS; }

Result cuCtxPopCurrent_v2(Context** last) {
  if (current.empty()) return refuse(INVALID_CONTEXT, __func__);
  *last = current.back();
  current.pop_back();
  return SUCCESS;
}

Result cuCtxSetCurrent(Context* next) {
  if (!current.empty()) current.pop_back();
  return cuCtxPushCurrent_v2(next);
}

Result cuMemAlloc_v2(char** address, size_t bytes) { IN(context()); return allocate(device_blocks, address, bytes); }
Result cuMemFree_v2(char* address) { IN(context()); return release(device_blocks, address); }
Result cuMemHostAlloc(char** address, size_t bytes, unsigned) { IN(context()); return allocate(pinned_blocks, address, bytes); }
Result cuMemFreeHost(char* address) { IN(context()); return release(pinned_blocks, address); }

Result cuMemHostGetDevicePointer_v2(char** mapped, char* address, unsigned) {
  IN(context());
  *mapped = address;
  return holds(pinned_blocks, address, 0) ? SUCCESS : refuse(INVALID_VALUE, "what is mapped is not pinned");
}

Result cuMemGetInfo_v2(size_t* free, size_t* total) {
  IN(context());
  *total = numbers["memory"];
  *free = *total - numbers["allocated"];
  return SUCCESS;
}

Result cuModuleLoadDataEx(Module** module, const char* image, unsigned, int*, void**) {
  while ([] { LOCKED; return spend("loading"); }()) usleep(1000);
  IN(context());
  if (is_out_of_memory()) return OUT_OF_MEMORY;
  Image code(image);
  long gpu = numbers["capability"];
  if (code.release > numbers["version"] && !code.is_cubin) return UNSUPPORTED_PTX_VERSION;
  if (code.architecture > gpu || (code.is_cubin && code.architecture / 10 != gpu / 10)) {
    return refuse(NO_BINARY_FOR_GPU, "the code is for another GPU");
  }
  numbers["cubin"] = code.is_cubin ? code.architecture : 0;
  void* library = load_kernels(code, numbers["optimization"]);
  if (!library) return refuse(INVALID_PTX, "the kernels do not compile for the host");
  *module = new Module;
  (*module)->library = library;
  return SUCCESS;
}

Result cuModuleUnload(Module* module) { IN(module->owner); dlclose(module->library); return destroy(module); }

Result cuModuleGetFunction(Function** function, Module* module, const char* name) {
  IN(module->owner);
  auto* kernel = static_cast<const Kernel*>(dlsym(module->library, name));
  if (!kernel) return refuse(NOT_FOUND, name);
  *function = &module->functions.try_emplace(name, Function{kernel, context()}).first->second;
  return SUCCESS;
}

Result cuFuncSetAttribute(Function* function, int attribute, int value) {
  IN(function->owner);
  if (attribute != 8 || value > max_shared()) return refuse(INVALID_VALUE, "a kernel asks for more shared memory than the GPU has");
  function->shared_bytes = value;
  return SUCCESS;
}

Result cuStreamCreate(Stream** stream, unsigned) { IN(context()); return create(stream); }

Result cuStreamDestroy_v2(Stream* stream) {
  IN(stream->owner);
  return stream->queued.empty() ? destroy(stream) : refuse(NOT_READY, "a stream is destroyed with work in it");
}

Result cuStreamSynchronize(Stream* stream) {
  IN(stream->owner);
  if (spend("omitted_syncs")) return SUCCESS;
  Result result = SUCCESS;
  for (auto& block : device_blocks) block.second->set_reachable(block.second->owner == context());
  for (size_t i = 0; i < stream->queued.size() && result == SUCCESS; i++) result = stream->queued[i]();
  for (auto& block : device_blocks) block.second->set_reachable(false);
  stream->queued.clear();
  return result;
}

Result cuMemcpyHtoDAsync_v2(char* device, char* host, size_t bytes, Stream* stream) { IN(stream->owner); return copy(stream, device, host, bytes, true); }
Result cuMemcpyDtoHAsync_v2(char* host, char* device, size_t bytes, Stream* stream) { IN(stream->owner); return copy(stream, device, host, bytes, false); }

Result cuMemcpyDtoDAsync_v2(char* to, char* from, size_t bytes, Stream* stream) {
  IN(stream->owner);
  return enqueue(stream, [=] {
    if (!holds(device_blocks, to, bytes) || !holds(device_blocks, from, bytes)) return refuse(INVALID_VALUE, "a copy leaves its device allocation");
    memcpy(to, from, bytes);
    return SUCCESS;
  });
}

Result cuMemsetD8Async(char* device, unsigned char value, size_t bytes, Stream* stream) {
  IN(stream->owner);
  return enqueue(stream, [=] {
    if (!holds(device_blocks, device, bytes)) return refuse(INVALID_VALUE, "a fill leaves its allocation");
    memset(device, value, bytes);
    return SUCCESS;
  });
}

Result cuLaunchKernel(Function* function, unsigned x, unsigned y, unsigned z, unsigned threads, unsigned block_y,
                      unsigned block_z, unsigned shared_bytes, Stream* stream, char** parameters, void**) {
  IN(stream->owner);
  // A launch may have to grow the threads' local memory.
  if (is_out_of_memory()) return OUT_OF_MEMORY;
  std::function<Result()> work;
  Result result = prepare({function, x, y, z, threads, block_y, block_z, shared_bytes, parameters}, work);
  return result == SUCCESS ? enqueue(stream, work) : result;
}

Result cuGraphCreate(Graph** graph, unsigned) {
  IN(context());
  Result result = create(graph);
  if (result == SUCCESS) live_graphs.insert(*graph);
  return result;
}

Result cuGraphAddKernelNode_v2(size_t* node, Graph* graph, const size_t* before, size_t count, const Launch* launch) {
  IN(graph->owner);
  size_t last = graph->work.size();
  if (count != (last > 0) || (count > 0 && before[0] != last)) return refuse(INVALID_VALUE, "a kernel may overtake the one before it");
  *node = last + 1;
  return prepare(*launch, graph->work.emplace_back());
}

Result cuGraphInstantiateWithFlags(Graph** executable, Graph* graph, unsigned long long) {
  IN(graph->owner);
  Result result = create(executable);
  if (result != SUCCESS) return result;
  (*executable)->work = graph->work;
  (*executable)->source = graph;
  numbers["graphs"]++;
  return SUCCESS;
}

Result cuGraphExecKernelNodeSetParams_v2(Graph* executable, size_t node, const Launch* launch) {
  IN(executable->owner);
  if (!live_graphs.count(executable->source)) return refuse(INVALID_VALUE, "an updated node's graph is destroyed");
  numbers["updates"]++;
  return prepare(*launch, executable->work.at(node - 1));
}

Result cuGraphLaunch(Graph* executable, Stream* stream) {
  IN(executable->owner);
  if (is_out_of_memory()) return OUT_OF_MEMORY;
  numbers["replays"]++;
  for (auto& work : executable->work) enqueue(stream, work);
  return SUCCESS;
}

Result cuGraphDestroy(Graph* graph) { IN(graph->owner); live_graphs.erase(graph); return destroy(graph); }
Result cuGraphExecDestroy(Graph* executable) { IN(executable->owner); return destroy(executable); }
Result cuEventCreate(Event** event, unsigned) { IN(context()); return create(event); }
Result cuEventDestroy_v2(Event* event) { IN(event->owner); return destroy(event); }

Result cuEventRecord(Event* event, Stream* stream) {
  IN(stream->owner);
  return enqueue(stream, [=] {
    event->millis = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch()).count();
    return SUCCESS;
  });
}

Result cuEventElapsedTime(float* millis, Event* start, Event* end) {
  IN(start->owner);
  *millis = end->millis - start->millis;
  return start->millis < 0 || end->millis < 0 ? refuse(NOT_READY, "an event has not happened") : SUCCESS;
}

}  // extern "C"
