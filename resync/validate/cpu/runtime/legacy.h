// Only an original may make legacy calls. Their empty mask, in lock step, takes whoever is there.
#pragma once

#define SIMT_LEGACY_MASK 0
template <class T> unsigned __ballot(T p) { return __ballot_sync(0, p); }
template <class T> int __any(T p) { return __any_sync(0, p); }
template <class T> int __all(T p) { return __all_sync(0, p); }
#define SIMT_LEGACY_SHUFFLE(name)                               \
    template <class T>                                          \
    simt::Shuffled<T> name(T value, int lane, int width = 32) { \
        return name##_sync(0, value, lane, width);              \
    }
SIMT_LEGACY_SHUFFLE(__shfl)
SIMT_LEGACY_SHUFFLE(__shfl_up)
SIMT_LEGACY_SHUFFLE(__shfl_down)
SIMT_LEGACY_SHUFFLE(__shfl_xor)
