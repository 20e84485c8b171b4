// What a kernel's thread can ask of the stand-in, and how the stand-in runs a kernel.
#pragma once

struct Index { unsigned x, y, z; };

struct Kernel {
  void (*run)(const void* parameter);
  unsigned parameter_bytes, threads;
};

extern Index threadIdx, blockIdx, gridDim;

// A barrier or a wait in this line of the kernels' source does nothing, so that a test can miss it.
extern int omitted_line;

float* shared_floats();
[[noreturn]] void abort_kernel(const char* cause);

// Waits for the block, and tells whether any thread voted.
bool block_barrier(bool vote);

// Waits for the warp, and returns what each of its lanes gave, one after the other.
const void* warp_exchange(const void* own, unsigned bytes);

// An asynchronous copy spoils its target at once, and fills it only when it is waited for.
void start_copy(void* to, const void* from, bool present);
void commit_copies();
void finish_copies(unsigned pending);

// Runs all blocks of a launch. It returns why that failed, or null.
const char* run_grid(const Kernel& kernel, const void* parameter, Index grid, unsigned shared_bytes);
