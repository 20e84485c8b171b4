// Stands in for the tensor cores' part of hardware.cuh.
#pragma once

unsigned to_tf32(float x);
unsigned to_halves(float low, float high);
float from_half(unsigned short bits);
void load_matrices(unsigned (&to)[4], const void* row);
void load_transposed_matrices(unsigned (&to)[4], const void* row);
void mma_tf32(float (&c)[4], const unsigned* a, const unsigned* b);
void mma_f16(float (&c)[4], const unsigned* a, const unsigned* b);
