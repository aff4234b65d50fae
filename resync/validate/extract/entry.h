// What the code that is generated around a kernel needs, on the CPU and on the GPU alike.
#pragma once

#include <type_traits>
#include <utility>

namespace resync {

// A variable that points to a Signature puts these types into the debug information, where launch/layouts.py reads them.
template <class... T> struct List {};
template <class First, class... Rest> struct List<First, Rest...> {
    First first;
    List<Rest...> rest;
};
template <class Parameters, class Variables> struct Signature {
    Parameters parameters;
    Variables variables;
};
template <class... Variables, class... Parameters>
__host__ __device__ Signature<List<Parameters...>, List<Variables...>> signature_of(void (*)(Parameters...));

// Stands in for a template's operator, where the project gives none. It is not commutative, so a swap shows.
struct Combine {
    template <class A> __device__ A operator()(const A& a) const { return a; }
    template <class A, class B> __device__ A operator()(const A& a, const B& b) const {
        if constexpr (std::is_integral_v<A>) return A(a * 3 + b);
        else return A(a + b);
    }
};

// The arguments of a helper that is run on its own. Thread t gets `cells[t * spacing]`, or its address.
template <class T> struct Value { T* cells; int spacing; };
template <class T> struct Reference { T* cells; int spacing; };
template <class T> struct Pointer { T* cells; int spacing; };

template <class T> using Cell = std::conditional_t<std::is_void_v<T>, int, std::remove_cv_t<T>>;
template <class P> struct Passing { using Type = Value<Cell<P>>; };
template <class T> struct Passing<T&> { using Type = Reference<Cell<T>>; };
template <class T> struct Passing<const T&> { using Type = Value<Cell<T>>; };
template <class T> struct Passing<T&&> { using Type = Value<Cell<T>>; };
template <class T> struct Passing<T*> { using Type = Pointer<Cell<T>>; };

inline __device__ int rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }

// Cells that threads may have in common are put in shared memory, where races show.
template <int Index, class T, int Count> struct Stage {
    struct Bytes { alignas(T) unsigned char bytes[sizeof(T)]; };
    static __device__ T* cells() {
        __shared__ Bytes staged[Count];
        return reinterpret_cast<T*>(staged);
    }
    static __device__ void copy(T* from, T* to) {
        for (int i = rank(); i < Count; i += blockDim.x * blockDim.y * blockDim.z)
            reinterpret_cast<Bytes*>(to)[i] = reinterpret_cast<Bytes*>(from)[i];
    }
};

template <int Index, class Slot> struct Argument;
template <int Index, class T> struct Argument<Index, Value<T>> {
    static __device__ void copy(Value<T>, bool) {}
    static __device__ T& get(Value<T> slot) { return slot.cells[rank() * slot.spacing]; }
};
template <int Index, class T> struct Argument<Index, Reference<T>> : Stage<Index, T, 1> {
    using Shared = Stage<Index, T, 1>;
    static __device__ void copy(Reference<T> slot, bool inwards) {
        if (!slot.spacing) inwards ? Shared::copy(slot.cells, Shared::cells()) : Shared::copy(Shared::cells(), slot.cells);
    }
    static __device__ T& get(Reference<T> slot) { return slot.spacing ? slot.cells[rank() * slot.spacing] : *Shared::cells(); }
};
template <int Index, class T> struct Argument<Index, Pointer<T>> {
    // A scan may read a little before the cell that it is given.
    static constexpr int COUNT = sizeof(T) <= 8 ? 1280 : 1 + 10240 / sizeof(T), LEAD = COUNT / 40;
    using Shared = Stage<Index, T, COUNT>;
    static __device__ void copy(Pointer<T> slot, bool inwards) {
        if (slot.spacing < 2) inwards ? Shared::copy(slot.cells, Shared::cells()) : Shared::copy(Shared::cells(), slot.cells);
    }
    static __device__ T* get(Pointer<T> slot) { return (slot.spacing < 2 ? Shared::cells() + LEAD : slot.cells) + rank() * slot.spacing; }
};

template <auto Helper, class Result, class... Slots, int... Index>
__device__ void call_staged(std::integer_sequence<int, Index...>, Cell<Result>* result, Slots... slots) {
    (Argument<Index, Slots>::copy(slots, true), ...);
    __syncthreads();
    if constexpr (std::is_void_v<Result>) Helper(Argument<Index, Slots>::get(slots)...);
    else result[rank()] = Helper(Argument<Index, Slots>::get(slots)...);
    __syncthreads();
    (Argument<Index, Slots>::copy(slots, false), ...);
}

// The whole block enters the helper, which is what a fix assumes of one that has no caller.
template <auto Helper, class Result, class... Slots> __global__ void call_helper(Cell<Result>* result, Slots... slots) {
    call_staged<Helper, Result>(std::make_integer_sequence<int, sizeof...(Slots)>(), result, slots...);
}

template <auto Helper, class Type = decltype(Helper)> struct KernelFor;
template <auto Helper, class Result, class... Parameters> struct KernelFor<Helper, Result (*)(Parameters...)> {
    using Type = void (*)(Cell<Result>*, typename Passing<Parameters>::Type...);
    static Type address() { return &call_helper<Helper, Result, typename Passing<Parameters>::Type...>; }
};

}  // namespace resync
