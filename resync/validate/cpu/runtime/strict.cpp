// Independent thread scheduling at its most hostile. Threads wait only where CUDA says that they must.
#include <algorithm>
#include <cstdio>
#include <numeric>
#include <queue>

#include "emulator.h"

namespace simt {
namespace {

// A thread that runs this long without waiting may be spinning on another one.
constexpr long LONG_TURN = 20000;

// The ready thread that is first in `order` runs next, so it gets as far ahead as the rules allow.
std::vector<int> order, rank;
std::priority_queue<int, std::vector<int>, std::greater<int>> runnable;

int lane_count(int warp) { return std::min<int>(32, threads.size() - warp * 32); }

std::string mask_text(unsigned mask) {
    char text[11];
    std::snprintf(text, sizeof text, "0x%08x", mask);
    return text;
}

void release(int warp, unsigned lanes) {
    finish_warp_call(warp, lanes);
    for (; lanes; lanes &= lanes - 1) runnable.push(rank[warp * 32 + __builtin_ctz(lanes)]);
}

bool waits_with(const Thread& thread, const Thread& caller) {
    return thread.state == Thread::WAITING && thread.op == caller.op && thread.mask == caller.mask &&
           (thread.op < COUNTED || thread.lane == caller.lane);
}

// The first lane that the caller's mask names and that has neither come nor exited, or -1.
int missing_lane(int id) {
    for (int lane = lane_count(id / 32) - 1; lane >= 0; --lane) {
        const Thread& thread = threads[id / 32 * 32 + lane];
        if (threads[id].mask >> lane & 1 && thread.state != Thread::EXITED && !waits_with(thread, threads[id]))
            return lane;
    }
    return -1;
}

bool try_masked_call(int id) {
    const Thread& caller = threads[id];
    if (caller.state != Thread::WAITING || caller.op >= ACTIVEMASK || missing_lane(id) >= 0) return false;
    const int warp = id / 32;
    const unsigned named = caller.mask & ~0u >> (32 - lane_count(warp));
    unsigned present = 0;
    for (int lane = 0; lane < lane_count(warp); ++lane)
        if (threads[warp * 32 + lane].state == Thread::WAITING) present |= 1u << lane;
    if (caller.op == SYNCWARP || caller.op >= COUNTED) order_lanes(warp, named);
    if (caller.op < COUNTED) release(warp, named & present);
    else
        for (int freed : arrive_at_counted(warp, named & present)) runnable.push(rank[freed]);
    return true;
}

void arrive(int id) {
    const Thread& thread = threads[id];
    if (thread.op < ACTIVEMASK && !(thread.mask >> id % 32 & 1))
        fault(Fault::SYNC, "broken mask: " + thread_name(id) + " calls at " + located(thread.position) + " with " +
                               mask_text(thread.mask) + ", which omits it");
    // Lanes are free to drift apart, and in odd schedules they always have.
    if (thread.op == ACTIVEMASK && schedule % 2) release(id / 32, 1u << id % 32);
    else try_masked_call(id);
}

// Lanes that have exited are excused, and those at one __activemask() have gathered for as long as they can.
bool release_warps() {
    for (size_t id = 0; id < threads.size(); ++id) {
        if (try_masked_call(id) || threads[id].state != Thread::WAITING || threads[id].op != ACTIVEMASK) continue;
        unsigned lanes = 0;
        for (int lane = 0; lane < lane_count(id / 32); ++lane) {
            const Thread& other = threads[id / 32 * 32 + lane];
            if (waits_with(other, threads[id]) && other.position == threads[id].position) lanes |= 1u << lane;
        }
        release(id / 32, lanes);
    }
    return !runnable.empty();
}

// Nothing else can run, so the whole block must be at one barrier. False once the block is done.
bool release_barrier() {
    Group waiting;
    for (size_t id = 0; id < threads.size(); ++id) {
        const Thread& thread = threads[id];
        if (thread.state == Thread::EXITED || thread.state == Thread::PARKED) continue;
        if (thread.op < SYNC)
            fault(Fault::SYNC, "broken mask: " + thread_name(id) + " waits at " + located(thread.position) + " with " +
                                   mask_text(thread.mask) + " for lane " + std::to_string(missing_lane(id)) +
                                   ", which never comes");
        waiting.push_back(id);
    }
    require_none_parked();
    if (waiting.empty()) return false;
    const Thread& first = threads[waiting[0]];
    for (size_t id = 0; id < threads.size(); ++id) {
        const Thread& thread = threads[id];
        const bool exited = thread.state == Thread::EXITED;
        const bool is_elsewhere = thread.op != first.op || thread.lane != first.lane ||
                                  (thread.op != UNALIGNED && thread.position != first.position);
        if (exited || is_elsewhere)
            fault(Fault::SYNC, "divergent barrier: " + thread_name(waiting[0]) + " waits at " +
                                   located(first.position) + ", but thread " + std::to_string(id) +
                                   (exited ? " has exited" : " is at another barrier, at " + located(thread.position)));
    }
    finish_barrier(waiting);
    for (int id : waiting) runnable.push(rank[id]);
    return true;
}

// The last schedules also interleave threads between their accesses.
long turn_length() { return schedule < 4 ? LONG_TURN : 1 + chance() % (schedule == 4 ? 8 : 64); }

}  // namespace

void run_block_strictly() {
    order.resize(threads.size()), rank.resize(threads.size());
    std::iota(order.begin(), order.end(), 0);
    if (schedule == 1) std::reverse(order.begin(), order.end());
    if (schedule > 1) std::shuffle(order.begin(), order.end(), chance);
    for (size_t place = 0; place < order.size(); ++place) rank[order[place]] = place, runnable.push(place);
    Group interrupted;
    for (;;) {
        while (!runnable.empty()) {
            const int id = order[runnable.top()];
            runnable.pop();
            steps_left = turn_length();
            resume(id);
            if (threads[id].state == Thread::READY) interrupted.push_back(id);
            if (threads[id].state == Thread::WAITING) arrive(id);
        }
        if (!release_warps() && interrupted.empty() && !release_barrier()) return;
        for (int id : interrupted) runnable.push(rank[id]);
        interrupted.clear();
    }
}

}  // namespace simt
