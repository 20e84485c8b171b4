#pragma once
#include <string>

// Compiles for the host the source that follows Ingot's PTX as a comment, and returns a handle for
// dlsym, or null. What it has compiled stays beside this library, under a hash of the source.
void* load_kernels(const std::string& ptx, long optimization);
