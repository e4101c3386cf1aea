// Compiled to cubins for the index to read. Nothing runs it.
#include <cstdio>

__device__ int counter;
__device__ int initialised[4] = {1, 2, 3, 4};
__managed__ int shared_with_host;
__constant__ int table[4];

__device__ __noinline__ void complain(int value) {
  printf("bad value %d\n", value);
}

__device__ __noinline__ void check(int value) {
  if (value < 0) complain(value);
}

__device__ __noinline__ void count(int value) {
  counter += value;
}

__device__ void (*handlers[])(int) = {complain, count};

extern "C" __global__ void quiet(int* data) {
  __shared__ int tile[32];
  tile[threadIdx.x] = table[data[0]] + initialised[data[1]]++ + shared_with_host++;
  __syncthreads();
  count(tile[data[2]]);
}

extern "C" __global__ void prints(const int* data) {
  printf("%d\n", *data);
}

extern "C" __global__ void prints_two_calls_down(const int* data) {
  check(*data);
}

extern "C" __global__ void prints_through_a_pointer(const int* data) {
  handlers[data[0]](data[1]);
}

extern "C" __global__ void allocates(int** slot) {
  *slot = new int[threadIdx.x];
}

extern "C" __global__ void frees(void* block) {
  free(block);
}

#ifdef __CUDACC_RDC__
extern "C" __global__ void launches(int* data) {
  quiet<<<1, 32>>>(data);
}
#endif
