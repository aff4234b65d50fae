// expect: failed: race on shared memory
template <class T> struct Warp {
    static __device__ T total(volatile T* s, int lane) {
        for (int d = 16; d > 0; d /= 2) {
-           if (lane < d) s[lane] += s[lane + d];
+           if (lane < d) s[lane] += s[lane + d];
+           if (d > 2) __syncwarp();
        }
        return s[lane];
    }
};
