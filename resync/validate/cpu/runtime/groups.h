// Cooperative groups for a host compiler: blocks, tiles within a warp, and coalesced groups.
#pragma once

namespace cooperative_groups {

// A block if it has no lanes.
class thread_group {
  public:
    explicit thread_group(unsigned lanes = 0) : lanes(lanes) {}
    void sync() const { lanes ? __syncwarp(lanes) : __barrier_sync(0); }
    unsigned size() const { return lanes ? __popc(lanes) : blockDim.x * blockDim.y * blockDim.z; }
    unsigned num_threads() const { return size(); }
    unsigned thread_rank() const { return lanes ? __popc(lanes & ((1u << simt::lane()) - 1)) : simt::thread_rank(); }
    unsigned lanes;
};

struct thread_block : thread_group {
    static dim3 group_index() { return blockIdx; }
    static dim3 thread_index() { return threadIdx; }
    static dim3 group_dim() { return blockDim; }
    static dim3 dim_threads() { return blockDim; }
};

class coalesced_group : public thread_group {
  public:
    using thread_group::thread_group;
    template <class T> T shfl(T value, unsigned rank) const { return from(value, rank % size()); }
    template <class T> T shfl_up(T value, unsigned delta) const { return from(value, thread_rank() - delta); }
    template <class T> T shfl_down(T value, unsigned delta) const { return from(value, thread_rank() + delta); }
    template <class T> T shfl_xor(T value, unsigned bits) const { return from(value, thread_rank() ^ bits); }
    int any(int p) const { return __any_sync(lanes, p); }
    int all(int p) const { return __all_sync(lanes, p); }
    unsigned ballot(int p) const {
        unsigned votes = __ballot_sync(lanes, p), packed = 0;
        for (unsigned rank = 0; rank < size(); ++rank) packed |= (votes >> lane_of(rank) & 1) << rank;
        return packed;
    }

  private:
    int lane_of(unsigned rank) const {
        unsigned rest = lanes;
        while (rank--) rest &= rest - 1;
        return __ffs(rest) - 1;
    }
    template <class T> T from(T value, unsigned rank) const {
        return simt::shuffle(simt::SHFL, lanes, value, rank < size() ? lane_of(rank) : simt::lane(), 32);
    }
};

inline coalesced_group tiled_partition(const thread_group&, unsigned size) {
    if (size > 32) simt::unsupported("a tile wider than a warp");
    return coalesced_group(~0u >> (32 - size) << (simt::lane() & -size));
}

template <unsigned Size, class Parent = void> class thread_block_tile : public coalesced_group {
  public:
   explicit thread_block_tile(const thread_group& parent)
       : coalesced_group(tiled_partition(parent, Size)), parent(parent) {}
   static constexpr unsigned size() { return Size; }
   static constexpr unsigned num_threads() { return Size; }
   unsigned meta_group_rank() const { return parent.thread_rank() / Size; }
   unsigned meta_group_size() const { return (parent.size() + Size - 1) / Size; }

  private:
    thread_group parent;
};

inline thread_block this_thread_block() { return {}; }
inline coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }
template <unsigned Size> thread_block_tile<Size> tiled_partition(const thread_group& parent) {
    return thread_block_tile<Size>(parent);
}
inline void sync(const thread_group& group) { group.sync(); }

#define SIMT_OPERATOR(name, combined) \
    template <class T> struct name { T operator()(T a, T b) const { return combined; } };
SIMT_OPERATOR(plus, a + b) SIMT_OPERATOR(less, b < a ? b : a) SIMT_OPERATOR(greater, a < b ? b : a)
SIMT_OPERATOR(bit_and, a & b) SIMT_OPERATOR(bit_or, a | b) SIMT_OPERATOR(bit_xor, a ^ b)

template <class T, class Combine> T reduce(const coalesced_group& group, T value, Combine combine) {
    return simt::reduce(group.lanes, value, combine);
}

}  // namespace cooperative_groups
