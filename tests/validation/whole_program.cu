// launch: --grid 2 --block 32 --shared-bytes 512 --template-argument float --template-argument 2 --arg bodies=64:-1..1 --arg view=[64,64:0] --global weights=2:1+1
// expect: same: view.1 is equal
#include <cutil_inline.h>
#include <stdio.h>
#include <vector>
using namespace std;

texture<float, 1> unused_texture;
__constant__ float weights[2];

namespace physics {
struct Body {
    float3 position;
    int charge;
    __device__ float reach() const { return rsqrtf(1 + position.x * position.x) * charge; }
    void print(FILE* file) const { cutilSafeCall(fprintf(file, "%d", charge)); }
};

template <class T> struct View { int length; T* data; };

template <class T, int Step> static __global__ void pull(const Body* bodies, View<T> view) {
    extern __shared__ Body tile[];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    tile[t] = bodies[i];
-   if (t >= Step) tile[t] = tile[t - Step];
+   __syncwarp();
+   Body moved = tile[t >= Step ? t - Step : t];
+   __syncwarp();
+   tile[t] = moved;
    if (i < view.length) view.data[i] = tile[t].reach() * weights[t % 2];
}
}  // namespace physics

int main() {
    vector<physics::Body> bodies(64);
    physics::pull<float, 2><<<cutGetGrid(), 32, 512>>>(upload(bodies), {64, nullptr});
    cutilCheckMsg("pull");
}
