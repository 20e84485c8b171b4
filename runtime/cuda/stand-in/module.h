#pragma once
#include <string>

// What the stand-in reads of one of Ingot's cubins or of its PTX, both of which end with their source.
struct Image {
  explicit Image(const char* bytes);

  bool is_cubin;
  // As 86 for sm_86, and as 12040 for CUDA 12.4.
  int architecture, release = 0;
  std::string source;
};

// Compiles an image's source for the host, and returns a handle for dlsym, or null. What it has
// compiled stays beside this library, under a hash of the source.
void* load_kernels(const Image& image, long optimization);
