// launch: grid=8 block=128 n=700
// Both early returns precede a barrier, but each depends only on the block, so whole blocks leave together.
struct Job {
  int first;
  int lane;
};

__device__ Job my_job() {
  Job job;
  job.first = blockIdx.x * blockDim.x;
  job.lane = threadIdx.x;
  return job;
}

__global__ void kernel(const int* in, int* out, int n) {
  __shared__ int flip[128];
  const Job job = my_job();
  if (job.first >= n) return;
  if (in[4096 + blockIdx.x] % 4 == 0) {
    out[job.first + job.lane] = -1;
    return;
  }
  flip[job.lane] = job.first + job.lane < n ? in[job.first + job.lane] : 0;
  __syncthreads();
  out[job.first + job.lane] = flip[127 - job.lane];
}
