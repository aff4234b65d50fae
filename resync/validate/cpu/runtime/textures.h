// Textures, both objects and the references that CUDA 12 removed.
//
// A launch cannot fill them. Each texel is a fixed function of its place, from 0 to 9, so both versions see the same.
#pragma once

using cudaTextureObject_t = unsigned long long;
enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum { cudaTextureType1D = 1, cudaTextureType2D, cudaTextureType3D };
template <class T, int Type = 1, cudaTextureReadMode Mode = cudaReadModeElementType> struct texture {
    template <class... Settings> constexpr texture(Settings...) {}
};

namespace simt {

template <class T> auto component_of(int) -> decltype(T::x);
template <class T> T component_of(...);

template <class T> T texel(Bits handle, long x, long y = 0, long z = 0) {
    using Component = decltype(component_of<T>(0));
    Component components[sizeof(T) / sizeof(Component)];
    Bits state = ((handle * 8191 + z) * 8191 + y) * 8191 + x;
    for (Component& each : components) each = Component(int(((state = (state + 1) * 0x9e3779b97f4a7c15) >> 40) % 10));
    T whole;
    __builtin_memcpy(&whole, components, sizeof whole);
    return whole;
}

template <class T, cudaTextureReadMode Mode, int Count = sizeof(T) / sizeof(component_of<T>(0))>
using Fetched = std::conditional_t<Mode == cudaReadModeElementType, T,
                                   std::conditional_t<Count == 1, float, std::conditional_t<Count == 2, float2, float4>>>;

}  // namespace simt

#define SIMT_FETCH(name)                                                                            \
    template <class T, class... At> T name(cudaTextureObject_t handle, At... at) {                  \
        return simt::texel<T>(handle, long(at)...);                                                 \
    }                                                                                               \
    template <class T, int Type, cudaTextureReadMode Mode, class... At>                             \
    simt::Fetched<T, Mode> name(texture<T, Type, Mode>, At... at) {                                 \
        return simt::texel<simt::Fetched<T, Mode>>(0, long(at)...);                                 \
    }
SIMT_FETCH(tex1Dfetch) SIMT_FETCH(tex1D) SIMT_FETCH(tex2D) SIMT_FETCH(tex3D) SIMT_FETCH(tex1DLayered) SIMT_FETCH(tex2DLayered)
