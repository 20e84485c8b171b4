// Times each candidate tiling of matmul.cuh on matmuls of common sizes, which is how the tables of
// Tiling.java and the estimate of TiledMatmul.java are set. Build it once for each precision:
//
//   nvcc -std=c++17 -arch=native -fmad=false -DWARP=F16 -I codegen/src/main/resources/dev/ingot/codegen/cuda tiles.cu
//
// It prints rows, columns and depth, the tiling, the parts of the sum, and the microseconds of a launch.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "hardware.cuh"
#include "lanes.cuh"
#include "warp_tiles.cuh"
#include "matmul.cuh"

typedef WARP<16, 16>::Factor Factor;

struct Linear : Launch {
  static constexpr int LANES = 4;
  const Factor *x, *w;
  const f32* bias;
  Factor* y;
  int m, n, k;

  INLINE int rows() const { return m; }
  INLINE int columns() const { return n; }
  INLINE int depth(int) const { return k; }
  INLINE Place row(int, int i) const { return {i * k}; }
  INLINE Place tap(int, int step) const { return {step}; }
  INLINE const Factor* left(Place row, Place tap, bool&) const { return x + (row.offset + tap.offset); }
  INLINE const Factor* right(int, int j) const { return w + j * k; }
  INLINE int right_step(int, int step) const { return step; }

  INLINE void finish(int, int i, int j, Lanes<f32, 4> sums) const {
    Lanes<f32, 4> shift = load_aligned(bias + j);
    for (int lane = 0; lane < 4; lane++) sums[lane] = fmaxf(sums[lane] + shift[lane], 0);
    store_aligned(y + (i * n + j), sums);
  }
};

struct Size { int rows, columns, depth; };

// The layers of ResNet-50, MobileNetV2 and MiniLM at a batch of 1.
const Size SIZES[] = {
    {12544, 64, 200}, {3136, 64, 576}, {3136, 256, 64}, {3136, 64, 256}, {784, 128, 1152}, {784, 512, 128},
    {784, 128, 512},  {196, 256, 2304}, {196, 1024, 256}, {196, 256, 1024}, {49, 512, 4608}, {49, 2048, 512},
    {49, 512, 2048},  {1, 1000, 2048}, {12544, 32, 40}, {12544, 96, 16}, {3136, 24, 144}, {3136, 144, 24},
    {784, 32, 192},   {196, 384, 64},  {196, 96, 576},  {49, 160, 960},  {128, 1152, 384}, {128, 384, 384},
    {128, 1536, 384}, {128, 384, 1536}};
constexpr int BATCHES[] = {1, 6, 32}, PARTS[] = {1, 2, 3, 4, 6, 8, 12, 16}, MAX_SHARED_BLOCKS = 1024;
constexpr int LAUNCHES = 6, ROUNDS = 3, ELEMENTS = 48 << 20;

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorString(status));
  exit(1);
}

template <class T>
__global__ void scatter_values(T* to) {
  unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  store(to + at, (at * 2654435761u >> 8) * 0x1p-24f - .5f);
}

template <class T>
T* random_buffer() {
  T* buffer;
  check(cudaMalloc(&buffer, ELEMENTS * sizeof(T)));
  scatter_values<<<ELEMENTS / 256, 256>>>(buffer);
  return buffer;
}

// Returns the least microseconds of a launch among others in a CUDA graph.
template <class Enqueue>
float time_in_graph(Enqueue enqueue) {
  cudaStream_t stream = cudaStreamPerThread;
  cudaEvent_t start, end;
  cudaGraph_t graph;
  cudaGraphExec_t replay;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  enqueue(stream);
  check(cudaEventRecordWithFlags(start, stream, cudaEventRecordExternal));
  for (int i = 0; i < LAUNCHES; i++) enqueue(stream);
  check(cudaEventRecordWithFlags(end, stream, cudaEventRecordExternal));
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&replay, graph));
  float least = 1e9, millis;
  for (int round = 0; round < ROUNDS; round++) {
    check(cudaGraphLaunch(replay, stream));
    check(cudaStreamSynchronize(stream));
    check(cudaEventElapsedTime(&millis, start, end));
    least = std::min(least, 1000 * millis / LAUNCHES);
  }
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
  cudaEventDestroy(start);
  cudaEventDestroy(end);
  return least;
}

template <class Skeleton>
__global__ void __launch_bounds__(Skeleton::THREADS, Skeleton::BLOCKS) kernel(const Linear op) {
  Skeleton::run(op);
}

template <int M, int N, int WARP_ROWS, int WARP_COLUMNS, int CHUNKS, int STAGES, int BLOCKS>
void sweep(Linear op) {
  constexpr int K = CHUNKS * sizeof(Chunk) / sizeof(Factor);
  typedef Matmul<Linear, WARP<WARP_ROWS, WARP_COLUMNS>, M, N, K, STAGES, BLOCKS> Skeleton;
  int shared = std::max(STAGES * (M + N) * CHUNKS * sizeof(Chunk), M * (N + 8) * sizeof(f32));
  check(cudaFuncSetAttribute(kernel<Skeleton>, cudaFuncAttributeMaxDynamicSharedMemorySize, shared));
  for (Size size : SIZES) {
    for (int batch : BATCHES) {
      op.m = batch * size.rows, op.n = size.columns, op.k = size.depth;
      int tiles = (op.m + M - 1) / M * ((op.n + N - 1) / N);
      for (int parts : PARTS) {
        if (parts > 1 && (tiles * parts > MAX_SHARED_BLOCKS || op.k < 64 * parts)) break;
        float micros = time_in_graph([&](cudaStream_t stream) {
          kernel<Skeleton><<<dim3(tiles, parts), Skeleton::THREADS, shared, stream>>>(op);
        });
        printf("%d %d %d %d,%d,%d,%d,%d,%d,%d %d %.2f\n", op.m, op.n, op.k, M, N, WARP_ROWS, WARP_COLUMNS, K, STAGES, BLOCKS, parts, micros);
      }
    }
  }
}

int main() {
  Linear op{{random_buffer<f32>()}, random_buffer<Factor>(), random_buffer<Factor>(), random_buffer<f32>(), random_buffer<Factor>()};
  check(cudaMalloc(&op.arrivals, MAX_SHARED_BLOCKS * sizeof(unsigned)));
  check(cudaMemset(op.arrivals, 0, MAX_SHARED_BLOCKS * sizeof(unsigned)));
  check(cudaDeviceSynchronize());
  sweep<128, 128, 64, 64, 8, 3, 2>(op);
  sweep<128, 128, 64, 32, 8, 3, 2>(op);
  sweep<128, 128, 32, 64, 4, 4, 2>(op);
  sweep<128, 64, 64, 32, 8, 3, 3>(op);
  sweep<128, 64, 32, 64, 4, 3, 3>(op);
  sweep<128, 64, 32, 64, 4, 3, 4>(op);
  sweep<128, 64, 32, 32, 8, 3, 3>(op);
  sweep<64, 64, 32, 32, 8, 3, 4>(op);
  sweep<64, 64, 32, 32, 4, 3, 5>(op);
  sweep<64, 64, 16, 32, 8, 4, 3>(op);
  sweep<128, 32, 32, 32, 4, 3, 5>(op);
  sweep<64, 32, 16, 32, 8, 4, 4>(op);
  sweep<64, 32, 16, 32, 4, 3, 8>(op);
  sweep<32, 32, 16, 16, 8, 4, 4>(op);
  sweep<32, 32, 16, 16, 16, 4, 3>(op);
  sweep<16, 32, 16, 16, 16, 4, 4>(op);
}
