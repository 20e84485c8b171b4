// Runs a block's threads as fibers. Each warp runs as far ahead of the others as barriers let it,
// first warp first or last warp first, so that a missing barrier reads stale or spoiled data.
#include "thread.h"

#include <pthread.h>
#include <signal.h>

#include <cstdint>
#include <vector>

#include "guarded.h"

Index threadIdx, blockIdx, gridDim;
int omitted_line;

// Saves the registers that a call must keep, and goes on where `to` left off. x86-64 only.
extern "C" void switch_stacks(void** from, void* to);
asm(".text\n"
    "switch_stacks:\n"
    "  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
    "  mov %rsp, (%rdi); mov %rsi, %rsp\n"
    "  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
    "  ret\n");

namespace {

constexpr unsigned WARP = 32, MAX_THREADS = 1024, MAX_EXCHANGE = 48;
// The odd cache line keeps the tops of the stacks from sharing one set of the cache.
constexpr size_t STACK_BYTES = 64 * 1024 + 64;

enum class State { READY, AT_WARP, AT_BLOCK, DONE };

struct Copy {
  void* to;
  const void* from;
  unsigned batch;
};

struct Fiber {
  void* stack;
  State state;
  unsigned exchanges, batches;
  std::vector<Copy> copies;
};

Fiber fibers[MAX_THREADS];
alignas(64) char stacks[MAX_THREADS][STACK_BYTES];
// Two in turn, so that a lane may give its next value while others still read the last.
alignas(16) char exchanged[MAX_THREADS / WARP][2][WARP * MAX_EXCHANGE];
void* scheduler;
const Kernel* running;
const void* argument;
Guarded* shared;
const char* failure;
bool votes, outcome;
pthread_t runner;
struct sigaction outer_handler;

void pause(State state) {
  Fiber& self = fibers[threadIdx.x];
  self.state = state;
  switch_stacks(&self.stack, scheduler);
}

void enter() {
  running->run(argument);
  pause(State::DONE);
}

// The JVM's own threads fault on purpose, so their signals go on to its handler.
void on_fault(int signal, siginfo_t* info, void* context) {
  if (pthread_equal(pthread_self(), runner)) abort_kernel("a thread touched memory that is not its own");
  outer_handler.sa_sigaction(signal, info, context);
}

// Runs a warp to its end or to the block's next barrier, and tells which it was.
State run_warp(unsigned first) {
  for (;;) {
    for (unsigned thread = first; thread < first + WARP && !failure; thread++) {
      threadIdx.x = thread;
      if (fibers[thread].state != State::DONE) switch_stacks(&scheduler, fibers[thread].stack);
    }
    State state = fibers[first].state;
    for (unsigned thread = first; thread < first + WARP && !failure; thread++) {
      if (fibers[thread].state != state) failure = "the lanes of a warp wait in different places";
    }
    if (failure || state != State::AT_WARP) return state;
  }
}

void run_block(bool backward) {
  shared->spoil();
  for (unsigned thread = 0; thread < running->threads; thread++) {
    // Six registers, the address to return to, and a word that aligns the stack as after a call.
    void** top = reinterpret_cast<void**>(stacks[thread] + STACK_BYTES) - 8;
    top[6] = reinterpret_cast<void*>(enter);
    Fiber& fiber = fibers[thread];
    fiber.stack = top;
    fiber.state = State::READY;
    fiber.exchanges = fiber.batches = 0;
    fiber.copies.clear();
  }
  unsigned warps = running->threads / WARP;
  for (unsigned waiting = warps; waiting > 0 && !failure;) {
    waiting = 0;
    for (unsigned i = 0; i < warps && !failure; i++) {
      waiting += run_warp((backward ? warps - 1 - i : i) * WARP) == State::AT_BLOCK;
    }
    if (!failure && waiting != 0 && waiting != warps) failure = "some warps end while others wait at a barrier";
    outcome = votes;
    votes = false;
  }
}

}  // namespace

float* shared_floats() { return reinterpret_cast<float*>(shared->start()); }

void abort_kernel(const char* cause) {
  failure = cause;
  for (;;) pause(State::DONE);
}

bool block_barrier(bool vote) {
  votes |= vote;
  pause(State::AT_BLOCK);
  return outcome;
}

const void* warp_exchange(const void* own, unsigned bytes) {
  char* all = exchanged[threadIdx.x / WARP][fibers[threadIdx.x].exchanges++ % 2];
  if (bytes > MAX_EXCHANGE) abort_kernel("a warp exchanges too much");
  if (bytes > 0) memcpy(all + threadIdx.x % WARP * bytes, own, bytes);
  pause(State::AT_WARP);
  return all;
}

void start_copy(void* to, const void* from, bool present) {
  if ((reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from)) % 16 != 0) abort_kernel("a copy is misaligned");
  memset(to, 0xff, 16);
  Fiber& self = fibers[threadIdx.x];
  self.copies.push_back({to, present ? from : nullptr, self.batches});
}

void commit_copies() { fibers[threadIdx.x].batches++; }

void finish_copies(unsigned pending) {
  Fiber& self = fibers[threadIdx.x];
  auto copy = self.copies.begin();
  for (; copy != self.copies.end() && copy->batch + pending < self.batches; ++copy) {
    copy->from ? memcpy(copy->to, copy->from, 16) : memset(copy->to, 0, 16);
  }
  self.copies.erase(self.copies.begin(), copy);
}

const char* run_grid(const Kernel& kernel, const void* parameter, Index grid, unsigned shared_bytes) {
  Guarded memory(shared_bytes, 16);
  shared = &memory;
  running = &kernel;
  argument = parameter;
  gridDim = grid;
  failure = nullptr;
  runner = pthread_self();
  struct sigaction handler = {};
  handler.sa_sigaction = on_fault;
  handler.sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART;
  sigaction(SIGSEGV, nullptr, &outer_handler);
  sigaction(SIGSEGV, &handler, nullptr);
  // Blocks run backward, since nothing may rely on their order.
  for (blockIdx.y = grid.y; blockIdx.y-- > 0;) {
    for (blockIdx.x = grid.x; blockIdx.x-- > 0 && !failure;) run_block((blockIdx.x + blockIdx.y) % 2);
  }
  sigaction(SIGSEGV, &outer_handler, nullptr);
  return failure;
}
