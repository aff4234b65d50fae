// Legacy warp calls for a toolkit that has none. The original's calls are renamed to these.
#pragma once

template <class T> __device__ unsigned resync__ballot(T p) { return __ballot_sync(__activemask(), p); }
template <class T> __device__ int resync__any(T p) { return __any_sync(__activemask(), p); }
template <class T> __device__ int resync__all(T p) { return __all_sync(__activemask(), p); }

#define RESYNC_SHUFFLE(name)                                                                    \
    template <class T> __device__ decltype(+T()) resync##name(T value, int lane, int width = 32) { \
        return name##_sync(__activemask(), +value, lane, width);                                \
    }
RESYNC_SHUFFLE(__shfl) RESYNC_SHUFFLE(__shfl_up) RESYNC_SHUFFLE(__shfl_down) RESYNC_SHUFFLE(__shfl_xor)
