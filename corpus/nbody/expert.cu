// The gravitational pull on each body from all the others, a tile of bodies at a time.
constexpr int BLOCK = 128;

struct Body {
    float x, y, z, mass;
};

struct Pull {
    float x, y, z;
};

__device__ __forceinline__ void attract(const Body& self, const Body& other, float softening, Pull& pull) {
    const float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
    const float closeness = rsqrtf(dx * dx + dy * dy + dz * dz + softening);
    const float strength = other.mass * closeness * closeness * closeness;
    pull.x += dx * strength;
    pull.y += dy * strength;
    pull.z += dz * strength;
}

__global__ void nbody(const Body* bodies, Pull* pulls, int n, float softening) {
    __shared__ Body tile[BLOCK];
    const int i = blockIdx.x * BLOCK + threadIdx.x;
    // The last block has fewer threads at work, and so takes smaller tiles.
    const int tile_size = min(BLOCK, n - (int)blockIdx.x * BLOCK);
    const bool in_range = i < n;

    const Body self = in_range ? bodies[i] : Body{};
    Pull pull = {0.0f, 0.0f, 0.0f};
    for (int base = 0; base < n; base += tile_size) {
        const int count = min(tile_size, n - base);
        if (threadIdx.x < count) tile[threadIdx.x] = bodies[base + threadIdx.x];
        __syncthreads();
        if (in_range) {
            for (int k = 0; k < count; ++k) attract(self, tile[k], softening, pull);
        }
        __syncthreads();
    }
    if (in_range) pulls[i] = pull;
}

void launch_nbody(const Body* bodies, Pull* pulls, int n, float softening) {
    nbody<<<(n + BLOCK - 1) / BLOCK, BLOCK>>>(bodies, pulls, n, softening);
}
